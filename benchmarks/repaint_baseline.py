"""The peer of `repaint`: a Streamlit page that only redraws a diagram and a chart, one step longer at each click.

It has no editor, no planner and no inspector. `?steps=N` is its starting size.
"""

import graphviz
import plotly.graph_objects as go
import pygraphviz
import streamlit as st

from neatviz.ui.components.route_viewer import route_viewer

st.set_page_config(layout="wide")
names = st.session_state.setdefault("names", [f"t{index}" for index in range(int(st.query_params["steps"]))])
if st.button("Add"):
    added = sum(name.startswith("tap") for name in names)
    names.append(f"tap_{added + 1}" if added else "tap")

dot = graphviz.Digraph(graph_attr={"rankdir": "LR"}, node_attr={"shape": "box"})
for index, name in enumerate(names):
    dot.node(name, f"{name}\nA65, 1 ms\n1 kB", id=name)
    if index:
        dot.edge(names[index - 1], name)
svg = pygraphviz.AGraph(string=dot.source).draw(format="svg", prog="dot").decode()
route_viewer(svg, lambda step: None, document_id="baseline")

bars = go.Bar(y=names, x=[1] * len(names), base=list(range(len(names))), orientation="h", customdata=names)
st.plotly_chart(go.Figure(bars), key="chart", on_select="rerun")
