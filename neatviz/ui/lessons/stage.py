"""The right side of a lesson: the chosen picture, and the arithmetic of a step in it."""

from dataclasses import replace

import streamlit as st

from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text
from neatviz.teaching.host_code import Listing
from neatviz.teaching.links import PART, PICTURE, STEP, VARIANT, WHY, part_in
from neatviz.teaching.markup import previews_html
from neatviz.teaching.pictures.exhibits import Playing, Previews
from neatviz.teaching.pictures.offload import beside_picture
from neatviz.ui.lessons import address, markup
from neatviz.ui.lessons.real_run import real_result, real_run_controls
from neatviz.ui.lessons.slides import Slide
from neatviz.ui.text import plain


def stage(slide: Slide, theme: str, *, presenting: bool) -> None:
    """A presentation has no room for the explanation beside the picture, so there it takes a turn."""
    showing = slide.showing
    headings = {exhibit.slug: exhibit.heading for exhibit in showing.exhibits}
    if presenting and showing.revealed and slide.telling.explanation:
        headings[WHY] = "Why"
    chosen = WHY if WHY in headings and st.query_params.get(PICTURE) == WHY else showing.exhibit.slug
    with st.container(key="lesson_tabs", gap="xsmall"):
        if len(headings) > 1:
            _choice("Picture", headings, PICTURE, chosen)
        if len(slide.choices) > 1 and chosen != WHY:
            labels = {name: slide.file.variants[name].label for name in slide.choices}
            with st.container(key="lesson_variants"):
                _choice("Variant", labels, VARIANT, showing.variant)
    real = real_result(slide.offload)
    if chosen == WHY:
        markup.paragraphs(slide.telling.explanation, "explanation")
    elif isinstance(slide.picture, str):
        markup.paragraphs(slide.picture, "refusal")
    elif isinstance(slide.picture, Previews):
        st.html(previews_html(slide.picture))
        markup.paragraphs(slide.picture.caption, "caption")
    elif isinstance(slide.picture, Listing):
        _listing(slide.picture)
    elif isinstance(slide.picture, Playing):
        player = markup.component("playing", '<div id="playing"></div>')
        player(key="lesson_playing", data=slide.picture.on_screen())
        markup.paragraphs(slide.picture.caption, "caption")
    elif real:
        measured = beside_picture(real.columns, real.caption, theme)
        _picture(replace(slide, steps={}, arithmetic=()), measured)
    else:
        # A presentation shows the arithmetic beside the picture, which would otherwise shrink to make room.
        _picture(replace(slide, arithmetic=()) if presenting else slide, slide.picture)
    if problems := slide.telling.problems:
        markup.paragraphs("\n".join(problems), "refusal")
    if slide.offload and chosen != WHY:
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


def _listing(listing: Listing) -> None:
    def receive_click() -> None:
        if part := st.session_state["lesson_listing"].get("part"):
            address.change({PART: str(part)})

    markup.component("listing", '<div id="listing"></div>')(
        key="lesson_listing",
        data={"listing": listing.on_screen(), "part": part_in(st.query_params)},
        on_part_change=receive_click,
    )
    markup.paragraphs(listing.caption, "caption")


def _picture(slide: Slide, picture: Picture) -> None:
    picked = step if (step := st.query_params.get(STEP)) in slide.steps else None
    picks = {group: key for group, pick in picture.picks.items() if (key := ".".join(pick)) in slide.steps}

    def receive_click() -> None:
        if clicked := st.session_state["lesson_picture"].get("pick"):
            address.change({STEP: None if clicked == picked else str(clicked)})

    markup.component("picture", '<div id="picture" role="img"></div>')(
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
