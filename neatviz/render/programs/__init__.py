"""Exports that run: a pyneat program and a GStreamer launch line. Each names what it cannot express."""
