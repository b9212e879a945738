"""Results as diagrams, charts, figures and reports."""
