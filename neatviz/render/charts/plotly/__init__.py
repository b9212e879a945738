"""The same charts and some more, interactive, for the page and the report."""
