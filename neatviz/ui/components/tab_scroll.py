"""Scrolls a clicked tab's content into view."""

from neatviz.ui.components.assets import component


def scroll_to_clicked_tabs() -> None:
    component("tab_scroll")(key="tab_scroll")
