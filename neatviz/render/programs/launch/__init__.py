"""A plan as a gst-launch-1.0 line of standard elements."""
