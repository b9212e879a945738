"""Several sources that are alike, and meet in a muxer, become one source and `run.streams`.

    source ─┐                     ┌─ sink
    source ─┼─ mux ─ net ─ demux ─┼─ sink     becomes     source ─ mux ─ net ─ demux ─ sink,  3 streams
    source ─┘                     └─ sink

Where they differ, or the line has other sources too, nothing is folded, and each gets its own stages.
"""

from collections.abc import Collection
from pathlib import PurePosixPath

import networkx as nx

from neatviz.importers.gstreamer.syntax import Element, Pipeline

_WHICH_ONE = ("name", "device", "host", "port", "sensor-id", "source-id", "pattern", "camera-name")
_ADDRESSES = ("location", "uri")


def folded(
    pipeline: Pipeline, muxers: Collection[Element], demuxers: Collection[Element]
) -> tuple[Pipeline, int]:
    """The pipeline of one stream, and how many there are."""
    if len(muxers) != 1 or len(demuxers) > 1:
        return pipeline, 1
    (muxer,), edges = muxers, pipeline.edges()
    feeds = [link.source for link in pipeline.links if link.sink is muxer]
    inward = _alike_branches(edges, muxer, feeds)
    sources = {each for each in edges if not edges.in_degree(each)}
    if not inward or not sources <= set().union(*inward) or any(each & set(edges[muxer]) for each in inward):
        return pipeline, 1
    copies = set().union(*inward[1:])
    for demuxer in demuxers:
        outward = _alike_branches(edges, demuxer, list(edges[demuxer]))
        if len(outward) != len(inward) or any(muxer in each for each in outward):
            return pipeline, 1
        copies = copies.union(*outward[1:])
    links = [link for link in pipeline.links if not {link.source, link.sink} & copies]
    return Pipeline([each for each in pipeline.elements if each not in copies], links), len(inward)


def _alike_branches(edges: "nx.DiGraph[Element]", hub: Element, ends: list[Element]) -> list[set[Element]]:
    """What hangs on each end, if those are separate and alike, and otherwise nothing."""
    rest = nx.Graph(edges)
    rest.remove_node(hub)
    branch_of = {each: branch for branch in nx.connected_components(rest) for each in branch}
    branches = [set(branch_of[end]) for end in ends]
    if len(set().union(*branches)) != sum(map(len, branches)):
        return []
    shapes = {
        tuple(sorted((_likeness(each), *sorted(map(_likeness, edges[each]))) for each in branch))
        for branch in branches
    }
    return branches if len(shapes) == 1 else []


def _likeness(element: Element) -> str:
    """All that bears on its work. Of an address that is the scheme, or a file's ending."""
    said = {
        key: value.text.replace(" ", "") for key, value in element.properties.items() if key not in _WHICH_ONE
    }
    for key in said.keys() & _ADDRESSES:
        scheme, is_uri, _ = said[key].partition("://")
        said[key] = scheme if is_uri and scheme != "file" else PurePosixPath(said[key]).suffix
    return repr((element.factory, sorted(said.items())))
