"""Shapes, text and colours, and their way into SVG, PNG and PDF. It knows no steps."""
