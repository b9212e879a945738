"""The layouts in which detectors give their results, and which of them a model's outputs are in."""
