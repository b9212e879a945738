"""The parts of the `latency` search that find good schedules without proving them."""

import random

import pytest

from neatviz.ops.typecheck import checked_stages
from neatviz.planner import candidates
from neatviz.planner.lower.stages import GraphLowering
from neatviz.planner.place import annealing
from neatviz.planner.place.drafts import Drafter
from neatviz.planner.place.exact import piece
from neatviz.planner.place.exact.window import solve_window
from neatviz.planner.place.schedule import schedule
from neatviz.planner.place.strategies import Decision
from neatviz.platforms.load import graph_platform
from tests.graphs import chain, chips, dense_tasks, graph, plan, random_tasks
from tests.planner import brute_force


def by_heft(stages, platform):
    loaded = graph(stages, platform=platform, strategy="heft")
    placed = candidates.place_best(GraphLowering(loaded, checked_stages(loaded), graph_platform(loaded)))
    return placed.problem, placed.schedule


@pytest.mark.parametrize("seed", range(12))
def test_the_scheduler_does_as_well_as_any_draft(seed):
    rng = random.Random(seed)
    platform = chips(
        4, rng.choice([1, 2, "unlimited"]), rng.choice([0, 2]), rng.choice([[], [2, "unlimited"]])
    )
    problem, start = by_heft(dense_tasks(seed, 15), platform)
    drafter = Drafter(problem)
    draft = drafter.draft_of(start)
    for _ in range(40):
        draft = annealing._changed(drafter, draft, rng)
        assert draft == drafter.redraw(draft.order, draft.seats, draft.checkpoints, 0)
        assert schedule(problem, drafter.placement(draft)).latency_ns <= draft.latency_ns


def test_annealing_closes_most_of_the_gap_between_heft_and_brute_force():
    before_ns = after_ns = 0
    for seed in range(8):
        stages, platform = dense_tasks(seed, 5, processors=3), chips(3, 1)
        problem, start = by_heft(stages, platform)
        found = schedule(problem, annealing.anneal(Drafter(problem), start, 2000, 0))
        least_ns = brute_force.least_latency(stages, platform) * 10**6
        assert least_ns <= found.latency_ns <= start.latency_ns
        before_ns += start.latency_ns - least_ns
        after_ns += found.latency_ns - least_ns
    assert after_ns < before_ns / 2


def test_a_window_moves_only_its_own_jobs():
    problem, start = by_heft(dense_tasks(1, 25, reach=8), chips(4, 1))
    window = [slot.item for slot in start.slots if isinstance(slot.item, int)][5:15]
    better = schedule(problem, solve_window(problem, start, window).placement)
    assert better.latency_ns < start.latency_ns
    before, after = start.placement.processors, better.placement.processors
    assert {job for job in before if before[job] != after[job]} <= set(window)


def test_a_short_search_of_a_tangled_graph_gains_much_and_repeats():
    keys = {"stages": dense_tasks(5, 40, 10, 20), "platform": chips(4, 1), "search_budget": 0.15}
    route = plan(**keys, strategy="latency")
    assert route.bound < route.latency_ms < 0.9 * plan(**keys, strategy="heft").latency_ms
    assert route.to_dict() == plan(**keys, strategy="latency").to_dict()


@pytest.mark.parametrize("seed", range(6))
def test_annealing_first_leaves_the_proof_sound_where_links_are_missing(seed, monkeypatch):
    platform = chips(3, lanes=[2])
    platform["links"] = [{"between": ["m1", "m2"], "gb_per_s": 1}, {"between": ["m2", "m3"], "one_way": True}]
    stages = {
        name: stage | {"time_ms": {"P1": 25} | stage["time_ms"]}
        for name, stage in random_tasks(seed, 9).items()
    }
    solved = plan(stages, platform=platform, strategy="latency")
    monkeypatch.setattr(piece, "_FIRST_TRY", 0)
    annealed = plan(stages, platform=platform, strategy="latency")
    assert (annealed.latency_ms, annealed.optimal) == (solved.latency_ms, True)


def test_a_memorys_bandwidth_does_not_start_a_second_search_for_latency(monkeypatch):
    platform, solve_whole, limits = chips(4, 1), piece.solve_whole, set()
    platform["memories"]["m1"] = {"gb_per_s": 10}

    def watched(*arguments, limit_memory):
        limits.add(limit_memory)
        return solve_whole(*arguments, limit_memory=limit_memory)

    monkeypatch.setattr(piece, "solve_whole", watched)
    assert not plan(dense_tasks(0, 30), platform=platform, strategy="latency", search_budget=0.002).optimal
    assert limits == {False}


@pytest.mark.parametrize("impossible", [False, True])
def test_a_target_whose_search_gave_up_is_not_ruled_out(impossible, monkeypatch):
    stages = chain(("in", "input", {"shape": [224, 224, 3]}), ("net", "model", {"preset": "resnet18"}))
    decide, answers = candidates.decide, [Decision(None, impossible=impossible)]
    monkeypatch.setattr(candidates, "decide", lambda *given: answers.pop() if answers else decide(*given))
    monkeypatch.setattr(candidates, "no_route", lambda *_: candidates.NoRouteError("It found none."))
    assert plan(stages, strategy="latency").optimal is impossible
