"""A schedule as a RouteGraph's steps and buffers, with their addresses and reasons."""
