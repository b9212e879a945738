"""Many frames of many streams through a RouteGraph."""
