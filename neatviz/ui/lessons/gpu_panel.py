"""The view inside a GPU step: its launch in numbers, and a picture of each thing that sets its time."""

import math

import streamlit as st

from neatviz.render.diagram.content import step_title
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.gpu.blocks import example_thread
from neatviz.teaching.gpu.step import TERMS, launch_of, launch_stats, step_pictures
from neatviz.ui.lessons import markup
from neatviz.ui.tabs.parts import show_stats, show_table
from neatviz.ui.widgets import note


def gpu_panel(route: RouteGraph, step: Step, theme: str) -> None:
    if not (launched := launch_of(route, step)):
        st.info("Select a step that runs on a GPU to look inside it.")
        return
    gpu, run = launched
    markup.add_styles("markup.css")
    others = sum(each.cost.gpu is not None for each in route.steps) > 1
    choice = " Select another GPU step in the route to look inside it." * others
    note(f"Inside '{step_title(route, step)}' on {step.resource}, as modelled.{choice}")
    show_stats(launch_stats(gpu, run))
    # Streamlit's number field holds no more than JavaScript's whole numbers.
    last = min(run.blocks * math.prod(run.launch.block), 2**53) - 1
    key = f"gpu_thread:{step.id}:{run.grid}:{run.launch.block}"
    pictures = list(step_pictures(route, step, theme, st.session_state.get(key)).items())
    for first in range(0, len(pictures), 2):
        for column, (name, picture) in zip(st.columns(2, gap="medium"), pictures[first:], strict=False):
            with column:
                markup.figure(picture)
                if name == "thread":
                    st.number_input("Follow thread", 0, last, example_thread(run), key=key, width=200)
    markup.paragraphs("\n".join(["How these set its time", *step.cost.arithmetic()]), "arithmetic")
    with st.expander("CUDA's and OpenCL's words"):
        show_table(("CUDA", "OpenCL", "Meaning"), TERMS)
