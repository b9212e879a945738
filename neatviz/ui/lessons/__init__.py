"""The lessons, and the view inside a GPU step."""
