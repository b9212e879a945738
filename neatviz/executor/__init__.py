"""Real arrays through a RouteGraph."""
