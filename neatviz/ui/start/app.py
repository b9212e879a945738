"""The script that `neatviz app [FILE]` runs. Streamlit finds its settings in `.streamlit/` beside it.

It has a folder to itself because Streamlit puts that folder on the import path.
"""

import sys

from neatviz.ui.page import main

main(*sys.argv[1:2])
