"""Fits the platforms to published measurements, and tests them on families of networks left out of the fit."""
