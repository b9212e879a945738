"""The simulator against the SimPy model that the tests compare it with. Both give the same finish times."""

import neatviz
from benchmarks.timing import median_seconds, report
from tests.graphs import chips, plan, task
from tests.simulator.simpy_model import finish_times


def main():
    stages = {
        f"t{i}": task({f"P{i // 2 % 3 + 1}": 1 + (i * 0.6180339) % 1}, [f"t{i - 1}"] if i else [], 1)
        for i in range(10)
    }
    for streams, fps in ((1, 140.0), (4, 47.0)):
        route = plan(
            stages, platform=chips(3, 1), run={"streams": streams, "fps": fps, "frames": 4000 // streams}
        )
        assert max(finish_times(route).values()) == max(
            t.finish_ns.max() for t in neatviz.simulate(route).traces
        )
        times = median_seconds(lambda r=route: neatviz.simulate(r), lambda r=route: finish_times(r), rounds=5)
        report(f"10 stages, 4,000 frames, {streams} × {fps:g} fps", "SimPy", *times, 0.2)


if __name__ == "__main__":
    main()
