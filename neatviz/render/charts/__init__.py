"""Charts as plain data, and as drawings."""
