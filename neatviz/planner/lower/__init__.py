"""Typed stages to operations, and operations to the groups that run as one step."""
