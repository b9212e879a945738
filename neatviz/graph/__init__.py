"""Structure only: graphs, stages, tensor types, edits, text in and out, and errors."""
