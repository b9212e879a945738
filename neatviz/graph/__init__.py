"""Structure only: graphs, stages, tensor types, edits, and text in and out."""
