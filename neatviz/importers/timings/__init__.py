"""Times that were measured on a real system: a table of steps, or one of Neat's run exports."""
