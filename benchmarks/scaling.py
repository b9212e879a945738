"""Ten times the stages or frames, against the usual size. A ratio near 10 is growth in step."""

import neatviz
from benchmarks.timing import median_seconds, report
from neatviz.render.diagram.route import route_svg
from neatviz.render.options import Options
from tests.graphs import chain, chips, fork_join, graph


def cameras(count):
    """Separate camera pipelines on Modalix, of six stages each."""
    stages = {}
    for i in range(count // 6):
        stages |= chain(
            (f"cam{i}", "camera"),
            (f"rgb{i}", "color_convert"),
            (f"fit{i}", "resize", {"width": 224, "height": 224}),
            (f"norm{i}", "normalize"),
            (f"net{i}", "model", {"preset": "resnet18"}),
            (f"out{i}", "output"),
        )
    return graph(stages)


def compare(work, function, usual, larger):
    times = median_seconds(lambda: function(larger), lambda: function(usual), rounds=3)
    report(work, "a tenth of that", *times)


def main():
    for shape, make in (
        ("camera", cameras),
        ("fork-join", lambda n: graph(fork_join(0, n, 3), platform=chips(3, 1))),
    ):
        graphs = make(120), make(1200)
        routes = [neatviz.plan(each) for each in graphs]
        compare(f"Plan 1,200 {shape} stages", neatviz.plan, *graphs)
        compare(f"Simulate 1,200 {shape} stages", lambda route: neatviz.simulate(route, frames=50), *routes)
        compare(f"Draw 1,200 {shape} stages", lambda route: route_svg(route, Options()), *routes)
    route = neatviz.plan(neatviz.load("eight_cameras"))
    compare("Simulate 2,000 frames", lambda frames: neatviz.simulate(route, frames=frames), 200, 2000)


if __name__ == "__main__":
    main()
