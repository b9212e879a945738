"""Lessons: a text file each, whose numbers and claims come from the planner."""
