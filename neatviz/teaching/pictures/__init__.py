"""The pictures of a lesson, large enough for the back of a room."""
