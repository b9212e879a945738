"""Exports that are not pictures: the report, the trace and the table of steps."""
