"""The neatviz page: `streamlit run app.py`."""

from neatviz.ui.page import main

main()
