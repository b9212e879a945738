"""The entry point of `neatviz app`."""
