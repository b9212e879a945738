"""From readings to a file, and back to times through the planner. Nothing here is really timed."""

from dataclasses import replace

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

import neatviz
from neatviz.loading import samples
from neatviz.measuring.devices import DeviceList, tidy_name
from neatviz.measuring.figures import cpu_findings, device_findings, doubts
from neatviz.measuring.platform_file import platform_file
from neatviz.measuring.timing import Probe, TimeReading, fit_rate, ladder, reading_of
from neatviz.platforms.provenance import platform_numbers
from scripts.schemas import platform_schema
from tests.measuring.boards import BOARDS, CARD, COUNTS, CPU, Board


def offloaded(platform, op, shape):
    source = f"{{op: input, shape: {shape}, dtype: float32}}"
    work = f"{{op: {op}, inputs: [a, b], pin: GPU}}"
    text = f"stages: {{a: {source}, b: {source}, k: {work}, o: {{op: output, inputs: k}}}}"
    return neatviz.plan(replace(neatviz.loads(text), platform=platform))


@pytest.mark.parametrize("name", BOARDS)
def test_a_plan_gives_the_boards_own_times_at_other_sizes(name):
    board = BOARDS[name]
    platform = board.measured(noise=0.06).document
    for count, side in ((70_001, 700), (9_000_000, 3000)):
        route = offloaded(platform, "vector_add", [count])
        copy_in, _, copy_back = (step for step in route.steps if step.is_transfer)
        steps = copy_in, copy_back, route.step["k"], offloaded(platform, "matmul", [side, side]).step["k"]
        wanted_s = board.copy_s(count, board.in_bytes), board.copy_s(count, board.back_bytes)
        wanted_s += board.add_s(count), board.product_s(side)
        assert [step.cost.total_ns / 1e9 for step in steps] == pytest.approx(wanted_s, rel=0.15)
        assert {step.basis for step in steps} == {"measured"}


@pytest.mark.parametrize("with_device", [True, False])
def test_every_sample_plans_on_it(with_device, tmp_path):
    text = Board().measured().text if with_device else platform_file(cpu_findings(CPU), None, {}, [])
    (path := tmp_path / "here.yaml").write_text(text, encoding="utf-8")
    jsonschema.validate(YAML().load(text), platform_schema())
    for name in samples():
        assert neatviz.plan(neatviz.load(name, platform=str(path), strategy="rules")).latency_ms > 0, name


def test_only_what_was_timed_is_marked_measured():
    bases = {each.path: each.basis for each in platform_numbers(Board(pinned_times=None).measured().document)}
    assert set(bases.values()) == {"measured", "published", "assumed"}
    of_both, of_gpu = ("gb_per_s", "overhead_ms", "runs.matmul"), ("dispatch_ms", "setup_ms", "step_setup_ms")
    assert {path for path, basis in bases.items() if basis == "measured"} == {
        *(f"processors.CPU.{key}" for key in of_both),
        *(f"processors.GPU.{key}" for key in of_both + of_gpu),
        *(f"links.{index}.{key}" for index in (0, 1) for key in ("pageable_gb_per_s", "latency_ms")),
        "memories.DEVICE.gb_per_s",
    }


def test_pinned_memory_and_mapping_are_each_one_setting_away():
    platform = BOARDS["integrated"].measured().document

    def copy_ns(changed):
        return sum(
            step.cost.busy_ns for step in offloaded(changed, "vector_add", [10**6]).steps if step.is_transfer
        )

    assert copy_ns(platform) == pytest.approx(3 * copy_ns(platform | {"host_memory": "pinned"}), rel=0.02)
    platform["processors"]["GPU"]["memories"] = ["HOST"]
    assert copy_ns(platform) == 0


@pytest.mark.parametrize(
    "name", ['a: b # c\n"d"\x1b[2J\0', "\u2028name: x\u202e", "日本語 \\ {[&*", "", "x" * 999]
)
def test_a_devices_name_stays_text(name):
    tidy = tidy_name(name)
    assert tidy.isprintable() and 0 < len(tidy) <= 80
    text = Board(replace(CARD, name=tidy, driver=tidy)).measured().text
    assert YAML().load(text)["processors"]["GPU"]["about"].startswith(tidy)


@given(st.floats(1e-6, 1e-3), st.floats(0.01, 3000), st.integers(0, 15))
def test_one_disturbed_size_hardly_moves_a_rate(fixed_s, rate, disturbed):
    sizes = [fixed_s * rate * 1e9 * 2.0**power for power in range(-4, 12)]
    times = [(fixed_s + size / rate / 1e9) * (10 if at == disturbed else 1) for at, size in enumerate(sizes)]
    assert fit_rate(list(map(TimeReading, sizes, times)), fixed_s).rate == pytest.approx(rate, rel=0.03)


def test_busy_rounds_are_set_aside_and_reported():
    reading = reading_of(1, [2, 9, 2, 7, 2, 30, 2, 8, 5])
    assert (reading.seconds, reading.spread) == (2, 3)
    calm = list(device_findings(Board().readings()).values())
    assert doubts(calm, 0.02) == []
    assert "took 50% of the CPU" in doubts(calm, 0.5)[0]
    assert "at most by 300%" in doubts([replace(calm[0], spread=3), *calm], 0)[0]


def test_a_cache_is_found_and_plans_the_sizes_on_both_sides_of_it():
    def copy_s(size_bytes):
        return 9e-6 + size_bytes / (18e9 if size_bytes < 5e6 else 6e9)

    timed = Board().readings()
    timed.readings["pageable in"][:] = [TimeReading(4 * count, copy_s(4 * count)) for count in COUNTS]
    platform = YAML().load(platform_file(cpu_findings(CPU), timed, device_findings(timed), []))
    assert "cache" not in platform["links"][1]
    for count in (30_000, 700_000, 20_000_000):
        copy_in = next(step for step in offloaded(platform, "vector_add", [count]).steps if step.is_transfer)
        assert copy_in.cost.total_ns / 1e9 == pytest.approx(copy_s(4 * count), rel=0.1)


def test_a_rate_that_describes_its_sizes_badly_widens_the_plans_range():
    def slowest(noise):
        return (
            offloaded(Board().measured(noise).document, "matmul", [3000, 3000]).step["k"].certainty.busy.high
        )

    assert slowest(0) == pytest.approx(1.1) and slowest(1.5) > 1.3


def test_a_slow_device_gets_a_short_ladder(monkeypatch):
    monkeypatch.setattr("neatviz.measuring.timing.seconds_of", lambda run: run())
    probes = (Probe(size, lambda size=size: size / 100) for size in (1, 2, 4, 8, 16, 32, 64))
    assert [probe.amount for probe in ladder(probes)] == [1, 2, 4, 8, 16]


def test_a_card_is_chosen_over_an_integrated_gpu_and_the_cpu():
    listed = DeviceList((BOARDS["CPU"].device, BOARDS["integrated"].device, CARD))
    assert (listed.chosen(None), listed.chosen(0).kind) == (CARD, "CPU")
    for number in (-1, 3):
        with pytest.raises(neatviz.InputError, match=r"Choose from: 0 \(A card\), 1"):
            listed.chosen(number)
