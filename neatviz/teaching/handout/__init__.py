"""A lesson as one HTML file that needs no server: its controls work from positions computed beforehand."""
