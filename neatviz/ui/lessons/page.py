"""The page at `?lesson=NAME`: a question, its controls, and the answer once it is asked for."""

from collections.abc import Callable
from dataclasses import asdict

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.teaching.document import shown_value
from neatviz.teaching.links import ANSWER, PART, PICTURE, PIN_PREFIX, PRESENT, VALUE_PREFIX, WHY, lesson_key
from neatviz.teaching.planning import filled_text, start_position
from neatviz.teaching.reading import bundled_lesson, bundled_name, lesson_paths
from neatviz.ui.jobs import waiting
from neatviz.ui.lessons import address, markup
from neatviz.ui.lessons.clicker import follow_own_lesson, listen_to_clicker
from neatviz.ui.lessons.menus import list_button, top_row
from neatviz.ui.lessons.own import own_lesson_form
from neatviz.ui.lessons.slides import Slide, make_slide, own_slide
from neatviz.ui.lessons.stage import stage
from neatviz.ui.state.links import unpack_link
from neatviz.ui.text import plain
from neatviz.ui.widgets import note


def lesson_page(open_in_editor: Callable[[Graph], None]) -> None:
    """`open_in_editor` is called as a widget's callback."""
    query = address.read()
    name, presenting = bundled_name(query[address.LESSON_KEY]), query.get(PRESENT) == "1"
    theme = "dark" if st.context.theme.type == "dark" else "light"
    markup.add_styles("../page.css", "markup.css", "lesson.css")
    listen_to_clicker(presenting=presenting)
    with st.container(key="lesson_status"):
        if address.TEXT_KEY in query:
            name, slide = address.OWN, _own_slide(query, theme)
            follow_own_lesson(slide.file if slide else None)
        else:
            slide = make_slide(bundled_lesson(name), query, theme) if name in lesson_paths() else None
    if slide is None:
        if address.TEXT_KEY not in query:
            _lesson_list(name)
        return
    # A job that the File menu starts is waited for once the rest is drawn.
    with waiting.together(), st.container(key="lesson_presented" if presenting else "lesson_read"):
        top_row(name, slide, theme, open_in_editor, presenting=presenting)
        words, picture = st.columns([36, 64], gap="large")
        with words, st.container(key="lesson_words"):
            _words(slide, presenting=presenting)
        with picture, st.container(key="lesson_stage", gap="xsmall"):
            stage(slide, theme, presenting=presenting)


def _own_slide(query: dict[str, str], theme: str) -> Slide | None:
    """Made in a worker, since anyone's lesson may ask for a long search or a large run."""
    text = ""
    try:
        text = unpack_link(query[address.TEXT_KEY])
        return waiting.run_job("Planning the lesson", own_slide, text, query, theme)
    except (waiting.Cancelled, NeatvizError) as error:
        with st.container(key="lesson_top", horizontal=True, vertical_alignment="center"):
            list_button()
            st.html('<h1 class="nv-title">This lesson cannot be shown</h1>')
        if isinstance(error, NeatvizError):
            note(f"At {error}" if error.line else str(error), "error")
    own_lesson_form(text)
    return None


def _lesson_list(asked_for: str) -> None:
    with st.container(key="lesson_top", horizontal=True, vertical_alignment="center"):
        st.html('<h1 class="nv-title">Lessons: why moving data costs more than computing</h1>')
        st.button("Editor", "lesson_leave", on_click=address.go_to, args=({},), icon=":material/edit:")
    if asked_for:
        note(f"There is no lesson '{asked_for[:80]}'. Choose one of these.", "warning")
    with st.container(key="lesson_cards"):
        for number, name in enumerate(lesson_paths(), 1):
            lesson = bundled_lesson(name)
            question = filled_text(lesson, "question", start_position(lesson))
            st.button(
                f"**{plain(f'{number}. {lesson.file.title}')}** {plain(question)}",
                f"lesson_card_{name}",
                on_click=address.go_to,
                args=({address.LESSON_KEY: name},),
                width="stretch",
            )
    with st.expander("Your own lesson", icon=":material/description:"):
        note("A lesson is a text file. To start from one of these, open it and choose File.")
        own_lesson_form("")


def _words(slide: Slide, *, presenting: bool) -> None:
    telling, revealed = slide.telling, slide.showing.revealed
    markup.paragraphs(telling.question, "question")
    _controls(slide)
    _guess(slide)
    st.button(
        "Hide the answer" if revealed else "Show the answer",
        "lesson_reveal",
        on_click=address.change,
        args=({ANSWER: None if revealed else "1", PICTURE: None, PART: None},),
        type="tertiary" if revealed else "primary",
        icon=":material/visibility_off:" if revealed else ":material/visibility:",
    )
    if revealed:
        markup.paragraphs(telling.answer, "answer")
    if revealed and not presenting:
        markup.paragraphs(telling.explanation, "explanation")
    if presenting and slide.arithmetic and st.query_params.get(PICTURE) != WHY:
        markup.paragraphs("\n".join(slide.arithmetic), "sums")


def _guess(slide: Slide) -> None:
    solution = slide.telling.solution
    markup.component("guess", '<div id="guess"></div>')(
        key="lesson_guess",
        data={
            "lesson": lesson_key(slide.text),
            "position": repr(slide.showing.position),
            "revealed": slide.showing.revealed,
            "form": asdict(slide.telling.guess),
            "solution": solution and asdict(solution),
        },
    )


def _controls(slide: Slide) -> None:
    position = slide.showing.position
    for name, value in position.values:
        control = slide.file.controls[name]
        label, held = plain(control.label), address.held(VALUE_PREFIX + name, value, control.values)
        if control.is_slider:
            st.select_slider(label, control.values, value, shown_value, **held)
        else:
            index = control.values.index(value)
            st.radio(label, control.values, index, lambda at: plain(shown_value(at)), horizontal=True, **held)
    if not slide.telling.pin_choices:
        return
    with st.container(key="lesson_pins", horizontal=True):
        for step, processors in slide.telling.pin_choices.items():
            chosen = position.processor_for(step, processors)
            held = address.held(PIN_PREFIX + step, chosen, processors)
            st.segmented_control(
                plain(step), processors, default=chosen, required=True, format_func=plain, **held
            )
