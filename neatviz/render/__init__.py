"""Results to diagrams, charts, traces and reports, all in one palette."""
