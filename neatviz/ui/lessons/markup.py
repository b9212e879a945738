"""The few pieces of HTML that lessons and the GPU panel share. All text is escaped here."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path

import streamlit as st

from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text

_AMOUNT = re.compile(r"\b\d[\d,.]*(?:%| (?:[mµ]?s|[kMGT]?B(?:/s)?|G/s|mJ|times|frames)\b)")


@cache
def web_file(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def add_styles(*names: str) -> None:
    st.html(f"<style>{''.join(map(web_file, names))}</style>")


def paragraphs(text: str, style: str) -> None:
    """Each line of the text as a paragraph. A number stays on one line with its unit."""
    lines = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line.strip())
    lines = _AMOUNT.sub(r'<span class="nv-amount">\g<0></span>', lines)
    st.html(f'<div class="nv-{style}">{lines}</div>')


def figure_html(title: str, caption: str, data: bytes = b"", mime: str = "") -> str:
    image = f'<img alt="{escape(title)}" src="data:{mime};base64,{b64encode(data).decode()}">' if data else ""
    parts = f"<h4>{escape(title)}</h4>{image}<figcaption>{escape(caption)}</figcaption>"
    return f'<figure class="nv-figure">{parts}</figure>'


def figure(picture: Picture) -> None:
    st.html(figure_html(picture.title, picture.caption, svg_text(picture.drawing).encode(), "image/svg+xml"))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    def cells(tag: str, row: Sequence[str]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"

    st.html(
        f'<table class="nv-table">{cells("th", header)}{"".join(cells("td", row) for row in rows)}</table>'
    )


def tiles(entries: Iterable[tuple[str, str, str]]) -> None:
    """A row of numbers, each with a name above and a remark below."""
    parts = (
        f"<div><span>{escape(name)}</span><b>{escape(value)}</b><span>{escape(remark)}</span></div>"
        for name, value, remark in entries
    )
    st.html(f'<div class="nv-tiles">{"".join(parts)}</div>')
