"""The RouteGraph, and what can be said of one. It knows nothing of how it was planned."""
