"""A gst-launch line to a graph. The line is only read: nothing in it is run, and no file or URI in it is opened.

text ──shell──▶ description ──syntax──▶ elements and links ──streams──▶ one stream's ──building──▶ stages
"""
