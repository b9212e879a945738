"""The parts of the page around the canvas and the tabs."""
