"""Real times from this computer: a platform file of its own figures, and an offload that really runs.

Only `opencl.py` imports pyopencl, and only a child process (`process.py`) imports that.
"""
