"""Mends Streamlit's widgets for the keyboard and for screen readers. It takes no room on the page."""

from neatviz.ui.components.assets import component


def mend_accessibility() -> None:
    component("accessibility")(key="accessibility")
