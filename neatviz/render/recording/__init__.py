"""A run of many frames as a file, written as the frames come: a video, lines of JSON, or arrays."""
