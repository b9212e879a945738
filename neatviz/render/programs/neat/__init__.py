"""A plan as a Python program for pyneat, the interface of SiMa.ai's Neat runtime."""
