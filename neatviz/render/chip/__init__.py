"""The chip as a block diagram, from any platform file: what it says, where that goes, and its shapes."""
