"""Ten times the stages or frames, against the usual size. A ratio near 10 is growth in step."""

import neatviz
from benchmarks.timing import median_seconds, report
from neatviz.render.diagram.route import route_svg
from neatviz.render.options import Options
from tests.graphs import chain, chips, dense_tasks, fork_join, graph, task

TARGET = 15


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


def fan_out(count):
    """One source that all the other tasks read, on four processors and one bus."""
    tasks = {name: stage | {"inputs": ["source"]} for name, stage in dense_tasks(0, count - 1).items()}
    return graph({"source": task(1, out_mb=1), **tasks}, platform=chips(4, 1))


def camera_fan_out(count):
    """One camera on Modalix, which all the other stages resize."""
    sides = {f"fit{i}": 32 + 2 * (i % 50) for i in range(count - 1)}
    stages = {name: {"op": "resize", "inputs": "cam", "width": s, "height": s} for name, s in sides.items()}
    return graph({"cam": {"op": "camera"}, **stages})


def dense(count, strategy):
    """Each task reads some of the ten before it and some from anywhere. Each processor has its own memory."""
    near, far = dense_tasks(0, count, reach=10), dense_tasks(1, count)
    for name, stage in near.items():
        stage["inputs"] = list(dict.fromkeys(stage["inputs"] + far[name]["inputs"]))
    return graph(near, platform=chips(4, 1), strategy=strategy)


def simulate(route):
    return neatviz.simulate(route, frames=50)


def compare(work, function, usual, larger):
    times = median_seconds(lambda: function(larger), lambda: function(usual), rounds=3)
    report(work, "a tenth of that", *times, TARGET)


def main():
    for shape, make in (
        ("camera", cameras),
        ("fork-join", lambda n: graph(fork_join(0, n, 3), platform=chips(3, 1))),
    ):
        graphs = make(120), make(1200)
        routes = [neatviz.plan(each) for each in graphs]
        compare(f"Plan 1,200 {shape} stages", neatviz.plan, *graphs)
        compare(f"Simulate 1,200 {shape} stages", simulate, *routes)
        compare(f"Draw 1,200 {shape} stages", lambda route: route_svg(route, Options()), *routes)
    route = neatviz.plan(neatviz.load("eight_cameras"))
    compare("Simulate 2,000 frames", lambda frames: neatviz.simulate(route, frames=frames), 200, 2000)
    for shape, make in (("tasks", fan_out), ("stages on Modalix", camera_fan_out)):
        graphs = make(500), make(5000)
        routes = [neatviz.plan(each) for each in graphs]
        compare(f"Plan a fan-out of 5,000 {shape}", neatviz.plan, *graphs)
        compare(f"Simulate a fan-out of 5,000 {shape}", simulate, *routes)
        compare("The same, with to_dict()", lambda route: simulate(route).to_dict(), *routes)
    for strategy in ("rules", "heft"):
        compare(
            f"Plan a dense 5,000 under {strategy}", neatviz.plan, dense(500, strategy), dense(5000, strategy)
        )


if __name__ == "__main__":
    main()
