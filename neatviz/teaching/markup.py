"""The HTML and styles that a lesson's page shares with its handout. All text is escaped here."""

import re
from base64 import b64encode
from functools import cache
from html import escape
from pathlib import Path

from neatviz.teaching.pictures.exhibits import Previews

WEB = Path(__file__).with_name("web")
_AMOUNT = re.compile(r"\b\d[\d,.]*(?:%| (?:[mµ]?s|[kMGT]?B(?:/s)?|G/s|mJ|times|frames)\b)")
_BUILT_ON = {"playing": WEB.parents[1] / "render" / "player" / "web" / "player.css"}


@cache
def style_sheet(name: str) -> str:
    """web/NAME.css, after any sheet that it builds on."""
    paths = filter(None, (_BUILT_ON.get(name), WEB / f"{name}.css"))
    return "".join(path.read_text(encoding="utf-8") for path in paths)


def paragraphs_html(text: str, style: str) -> str:
    """Each line of the text as a paragraph. A number stays on one line with its unit."""
    lines = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines() if line.strip())
    lines = _AMOUNT.sub(r'<span class="nv-amount">\g<0></span>', lines)
    return f'<div class="nv-{style}">{lines}</div>'


def figure_html(title: str, caption: str, data: bytes = b"", mime: str = "") -> str:
    image = f'<img alt="{escape(title)}" src="data:{mime};base64,{b64encode(data).decode()}">' if data else ""
    parts = f"<h4>{escape(title)}</h4>{image}<figcaption>{escape(caption)}</figcaption>"
    return f'<figure class="nv-figure">{parts}</figure>'


def previews_html(previews: Previews) -> str:
    figures = (
        figure_html(name, each.caption, each.picture.data, each.picture.mime)
        if each.picture
        else figure_html(name, each.text or ", ".join(score.name for score in each.scores[:8]))
        for name, each in previews.by_stage.items()
    )
    return f'<div class="nv-previews">{"".join(figures)}</div>'
