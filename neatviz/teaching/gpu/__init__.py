"""The pictures of what happens inside a GPU step."""
