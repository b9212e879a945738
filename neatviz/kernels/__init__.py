"""Plain, vectorised numpy functions that know nothing of graphs and never change their inputs."""
