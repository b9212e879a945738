"""Prints each ELEMENT.PROPERTY, as gst_parse_launch reads the line on standard input. Nothing is started."""

import ctypes
import sys
from ctypes import byref, c_char_p, c_void_p

gst, gobject = ctypes.CDLL("libgstreamer-1.0.so.0"), ctypes.CDLL("libgobject-2.0.so.0")
gst.gst_parse_launch.restype = gst.gst_bin_get_by_name.restype = c_void_p
gst.gst_init(None, None)
error, value = c_void_p(), c_char_p()
pipeline = c_void_p(gst.gst_parse_launch(sys.stdin.buffer.read(), byref(error)))
assert not error, "GStreamer refuses the line"
for wanted in sys.argv[1:]:
    name, key = wanted.encode().split(b".")
    gobject.g_object_get(c_void_p(gst.gst_bin_get_by_name(pipeline, name)), key, byref(value), None)
    sys.stdout.buffer.write(value.value + b"\n")
