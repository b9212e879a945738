"""From a Graph to a RouteGraph. `passes.plan` lists the passes, and each has a file."""
