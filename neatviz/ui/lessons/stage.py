"""The right side of a lesson: the chosen picture, and the arithmetic of a step in it."""

from dataclasses import replace

import streamlit as st

from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text
from neatviz.teaching.links import PICTURE, STEP, VARIANT
from neatviz.teaching.pictures.exhibits import Previews
from neatviz.teaching.pictures.offload import beside_picture
from neatviz.ui.lessons import address, markup
from neatviz.ui.lessons.real_run import real_result, real_run_controls
from neatviz.ui.lessons.slides import Slide
from neatviz.ui.text import plain

_WHY = "-why"  # no picture's slug has a hyphen


def stage(slide: Slide, theme: str, *, presenting: bool) -> None:
    """A presentation has no room for the explanation beside the picture, so there it takes a turn."""
    showing = slide.showing
    headings = {exhibit.slug: exhibit.heading for exhibit in showing.exhibits}
    if presenting and showing.revealed and slide.telling.explanation:
        headings[_WHY] = "Why"
    chosen = _WHY if _WHY in headings and st.query_params.get(PICTURE) == _WHY else showing.exhibit.slug
    with st.container(key="lesson_tabs", gap="xsmall"):
        if len(headings) > 1:
            _choice("Picture", headings, PICTURE, chosen)
        if len(slide.choices) > 1 and chosen != _WHY:
            labels = {name: slide.file.variants[name].label for name in slide.choices}
            with st.container(key="lesson_variants"):
                _choice("Variant", labels, VARIANT, showing.variant)
    real = real_result(slide.offload)
    if chosen == _WHY:
        markup.paragraphs(slide.telling.explanation, "explanation")
    elif isinstance(slide.picture, str):
        markup.paragraphs(slide.picture, "refusal")
    elif isinstance(slide.picture, Previews):
        _previews(slide.picture)
    elif real:
        measured = beside_picture(real.columns, real.caption, theme)
        _picture(replace(slide, steps={}, arithmetic=()), measured)
    else:
        _picture(slide, slide.picture)
    if problems := slide.telling.problems:
        markup.paragraphs("\n".join(problems), "refusal")
    if slide.offload and chosen != _WHY:
        real_run_controls(slide.offload)


def _choice(label: str, labels: dict[str, str], key: str, chosen: str) -> None:
    st.pills(
        label,
        list(labels),
        default=chosen,
        required=True,
        format_func=lambda name: plain(labels[name]),
        label_visibility="collapsed",
        **address.held(key, chosen, among=labels),
    )


def _previews(previews: Previews) -> None:
    figures = (
        markup.figure_html(name, each.caption, each.picture.data, each.picture.mime)
        if each.picture
        else markup.figure_html(name, each.text or ", ".join(score.name for score in each.scores[:8]))
        for name, each in previews.by_stage.items()
    )
    st.html(f'<div class="nv-previews">{"".join(figures)}</div>')
    markup.paragraphs(previews.caption, "caption")


def _picture(slide: Slide, picture: Picture) -> None:
    picked = step if (step := st.query_params.get(STEP)) in slide.steps else None
    picks = {group: key for group, pick in picture.picks.items() if (key := ".".join(pick)) in slide.steps}

    def receive_click() -> None:
        if clicked := st.session_state["lesson_picture"].get("pick"):
            address.change({STEP: None if clicked == picked else str(clicked)})

    st.components.v2.component(
        "neatviz_lesson_picture",
        html='<div id="picture" role="img">\n</div>',
        js=markup.web_file("picture.js"),
        css=markup.web_file("picture.css"),
    )(
        key="lesson_picture",
        data={
            "svg": svg_text(picture.drawing),
            "description": picture.title,
            "picks": picks,
            "picked": picked,
        },
        on_pick_change=receive_click,
    )
    markup.paragraphs(picture.caption, "caption")
    if slide.steps:
        st.selectbox(
            "Arithmetic",
            list(slide.steps),
            list(slide.steps).index(picked) if picked else None,
            format_func=slide.steps.__getitem__,
            placeholder="Click a step, or choose one here, to see its arithmetic",
            icon=":material/calculate:",
            label_visibility="collapsed",
            **address.held(STEP, picked, among=slide.steps.values()),
        )
    if slide.arithmetic:
        markup.paragraphs("\n".join(slide.arithmetic), "sums")
