"""A run's previews on the page: its results large, and a card for each step's output."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape

import streamlit as st

from neatviz.base.units import format_bytes, format_ms
from neatviz.kernels.overlay import CLASS_COLOURS
from neatviz.render.diagram.content import step_title
from neatviz.render.previews import EncodedImage, Preview, Score
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.jobs.running import BufferCard, CropCard, Result, RunReport
from neatviz.ui.tabs.parts import row, show_html

_RESULT_WIDTH, _RESULT_HEIGHT = 620, 350
_LISTED, _LISTED_IN_A_CARD, _LISTED_BY_A_CROP = 8, 5, 3


def image_tag(data: bytes, mime: str, description: str) -> str:
    return f'<img src="data:{mime};base64,{b64encode(data).decode()}" alt="{escape(description)}">'


def result_width(width: int, height: int) -> int:
    """In the page, of a picture or a video of this shape."""
    return min(_RESULT_WIDTH, round(_RESULT_HEIGHT * width / height))


def show_result(result: Result, route: RouteGraph) -> None:
    shown, source = result.shown, result.source
    picture = shown.picture or (source.picture if source else None)
    frame = _frame(picture, shown) if picture else ""
    title = (
        f"<p><b>{escape(result.name)}</b> <small>{escape(str(route.buffer[result.buffer].type))}</small></p>"
    )
    beside = f"{title}{_words(shown, _LISTED)}<small>{escape(shown.caption)}</small>"
    crops = f'<div class="tab-crops">{"".join(map(_crop, result.crops))}</div>' if result.crops else ""
    show_html(f'<div class="tab-result">{frame}<div class="tab-beside">{beside}</div></div>{crops}')
    sounds = [
        (label, each.wav) for label, each in (("Result", shown), ("Input", source)) if each and each.wav
    ]
    if sounds:
        with row():
            for label, wav in sounds:
                st.caption(label, width="content")
                st.audio(wav, format="audio/wav", width=300)


def _crop(card: CropCard) -> str:
    name, result = card.box.name, card.result
    picture = image_tag(card.picture.data, card.picture.mime, f"The crop of {name}") if card.picture else ""
    made = ""
    if result:
        drawn = result.picture
        made = (
            image_tag(drawn.data, drawn.mime, result.caption) if drawn else _words(result, _LISTED_BY_A_CROP)
        )
    return f'<div class="tab-card">{picture}<div><small>Crop of {escape(name)}</small>{made}</div></div>'


def _frame(picture: EncodedImage, shown: Preview) -> str:
    width = result_width(picture.width, picture.height)
    boxes = "".join(_box(score) for score in reversed(shown.scores) if score.box)  # the best lies on top
    image = image_tag(picture.data, picture.mime, shown.caption)
    image += image_tag(shown.layer.data, shown.layer.mime, "") if shown.layer else ""
    return f'<div class="tab-frame" style="width:{width}px">{image}{boxes}</div>'


def _colour(score: Score) -> str:
    return "rgb({},{},{})".format(*CLASS_COLOURS[score.number % len(CLASS_COLOURS)])


def _box(score: Score) -> str:
    left, top, right, bottom = score.box
    place = f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"
    place += ";border-color:transparent" if score.is_turned else ""
    return (
        f'<div class="tab-box{" tab-at-top" if top < 0.06 else ""}" style="{place};--box:{_colour(score)}">'
        f"<span>{escape(score.name)} {score.score:.2f}</span></div>"
    )


def _words(shown: Preview, most: int) -> str:
    if shown.text:
        return f"<pre>{escape(shown.text)}</pre>"
    return _bars(shown.scores[:most]) if shown.scores else ""


def _bars(scores: Sequence[Score]) -> str:
    full = max(1, *(each.score for each in scores))  # scores without a softmax may pass 1
    bars = "".join(
        f'<div><p class="tab-spread"><span>{escape(each.name)}</span><span>{each.score:.3f}</span></p>'
        f'<div class="tab-meter"><div style="width:{max(0, each.score) / full:.1%}'
        f'{f";background:{_colour(each)}" if each.box else ""}"></div></div></div>'
        for each in scores
    )
    return f'<div class="tab-scores">{bars}</div>'


def show_cards(report: RunReport, route: RouteGraph, selected_step: str | None) -> None:
    cards = "".join(_card(card, report, route, selected_step) for card in report.cards)
    show_html(f'<div class="tab-cards tab-gallery">{cards}</div>')
    if report.buffers_left_out:
        st.caption(f"{report.buffers_left_out:,} more buffers are not shown.")


def _card(card: BufferCard, report: RunReport, route: RouteGraph, selected_step: str | None) -> str:
    buffer, shown = route.buffer[card.buffer], card.shown
    step = route.step[buffer.producer]
    thumb = _words(shown, _LISTED_IN_A_CARD)
    if shown.picture:
        thumb = image_tag(shown.picture.data, shown.picture.mime, shown.caption)
    title = step_title(route, step) if len(step.outputs) == 1 else buffer.id
    basis = "the same buffer, as stored" if card.as_stored else f"{step.op}, planned on {step.resource}"
    return (
        f'<div class="tab-card{" tab-selected" if step.id == selected_step else ""}">'
        f'<p class="tab-spread"><b>{escape(title)}</b>'
        f"<small>{format_ms(report.measured_ms[step.id])} here</small></p>"
        f'<small>{escape(basis)}</small><div class="tab-thumb">{thumb}</div>'
        f"<p>{escape(str(buffer.type))}</p>"
        f"<p>{format_bytes(buffer.size_bytes)} in {escape(buffer.memory)}, {buffer.policy}</p>"
        f"<small>{escape(shown.caption)}</small></div>"
    )
