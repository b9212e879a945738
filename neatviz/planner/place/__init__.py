"""Which processor runs each step, in what order, and where its buffers lie."""
