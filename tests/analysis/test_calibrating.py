"""Calibrating on simulated boards, whose figures are hidden from it."""

import pytest
from ruamel.yaml import YAML

import neatviz
from neatviz.analysis.calibration.calibrating import calibrate
from neatviz.analysis.verdict import judge
from neatviz.base.files import NamedFiles
from neatviz.graph.edits import set_value
from neatviz.platforms.load import platform_document, platform_text
from neatviz.platforms.provenance import platform_numbers
from neatviz.render.documents.csv import blank_times_csv, steps_csv
from tests.analysis.boards import as_file, detectors, errors, hidden_board, latency, run_export, table
from tests.graphs import chain, graph, plan

ONE = detectors((1920, 640, "yolov8s"))
OTHER = detectors((1280, 512, "yolo11m"), (2560, 768, "yolov8n"))


def calibrated(text, stages=ONE, **header):
    return calibrate(plan(stages, **header), {"times.csv": f"step,busy_ms\n{text}".encode()})


def measured(calibration):
    return {each.step.id: pytest.approx(each.measured_ms) for each in calibration.results}


@pytest.mark.parametrize("base", ["modalix", "modalix-devkit", "tesla-t4", "rk3588"])
@pytest.mark.parametrize("seed", range(2))
def test_a_table_from_one_graph_gives_the_times_of_another(seed, base):
    board = hidden_board(seed, base)
    times = table(plan(ONE, platform=board), noise=0.01)
    platform = calibrate(plan(ONE, platform=base), {"times.csv": times}).platform
    assert max(errors(OTHER, platform, board)) < 0.1 < max(errors(OTHER, base, board))


def test_steps_of_two_sizes_tell_a_copys_figures_and_a_kernels_apart():
    def sums(*sizes):
        stages = {}
        for size in sizes:
            stages[f"a{size}"] = {"op": "input", "shape": [size]}
            stages[f"sum{size}"] = {"op": "vector_add", "inputs": [f"a{size}"] * 2, "pin": "GPU"}
        return stages

    gpu = {"overhead_ms": 0.03, "gb_per_s": 400}
    board = {"extends": "tesla-t4", "processors": {"GPU": gpu}, "links": {"0": {"gb_per_s": 5}}}
    seen = sums(10_000, 50_000_000)
    calibration = calibrate(plan(seen, platform="tesla-t4"), {"t.csv": table(plan(seen, platform=board))})
    assert max(errors(sums(1_000_000), calibration.platform, board)) < 0.05
    found = {each.path: each.after for each in calibration.corrections if each.is_settled}
    assert found["processors.GPU.overhead_ms"] == pytest.approx(0.03, rel=0.05)
    assert found["links.0.gb_per_s"] == pytest.approx(5, rel=0.01)


def test_a_run_export_gives_each_kernels_innermost_time_and_sums_nothing():
    board = hidden_board(3)
    true = plan(ONE, platform=board)
    calibration = calibrate(plan(ONE), as_file(run_export(true)))
    assert measured(calibration) == {
        name: true.step[name].busy_ms for name in ("cam0:decode", "rgb0", "net0", "boxes0")
    }
    assert not calibration.unused and "9 further times in it" in calibration.remarks[0]


def test_nodes_without_plugins_give_the_busy_time_and_the_wait_together():
    true = plan(ONE, platform=hidden_board(3))
    calibration = calibrate(plan(ONE), as_file(run_export(true, plugins=False)))
    ours = plan(ONE, platform=calibration.platform)
    for name in ("rgb0", "net0", "boxes0"):
        assert ours.step[name].cost.total_ns == pytest.approx(true.step[name].cost.total_ns, rel=0.02)
    assert any("plugin timing" in remark for remark in calibration.remarks)


def test_a_step_is_compared_on_the_processor_that_the_board_used():
    calibration = calibrate(plan(ONE), as_file(run_export(plan(ONE, platform="modalix-devkit"))))
    assert calibration.route.step["boxes0"].processor == "A65"
    assert all(each.after == pytest.approx(each.before, rel=0.001) for each in calibration.corrections)
    assert any("'boxes0' was measured on A65" in remark for remark in calibration.remarks)


def test_like_steps_go_by_their_labels_or_else_by_size_with_a_remark():
    true = plan(OTHER, platform=hidden_board(1))
    export = run_export(true)
    guessed = calibrate(plan(OTHER), as_file(export))
    assert measured(guessed)["net1"] == true.step["net1"].busy_ms
    assert any("in order of time" in remark for remark in guessed.remarks)
    models = [node for node in export["run"]["node_metrics"] if node["kind"] == "ModelFragment"]
    for node in models:
        is_first = node["plugins"][1]["latency_ms"]["avg_ms"] == true.step["net0"].busy_ms
        node["label"] = "net1" if is_first else "net0"
    assert measured(calibrate(plan(OTHER), as_file(export)))["net1"] == true.step["net0"].busy_ms


def test_plugins_that_are_unknown_unreliable_or_without_samples_are_listed():
    export = run_export(plan(ONE))
    _, preproc, model, _ = export["run"]["node_metrics"]
    for plugin in preproc["plugins"]:
        plugin["reliable"] = False
    for plugin in model["plugins"]:
        plugin["latency_ms"] = latency(0, samples=0)
    odd = {"backend": "A65", "phase": "Run", "kernel_name": "mystery", "latency_ms": latency(3)}
    export["run"]["plugin_metrics_unattributed"] = [odd]
    calibration = calibrate(plan(ONE), as_file(export))
    assert [reason for _, reason in calibration.unused] == [
        "Neat marks it as unreliable.",
        "It has no samples.",
        "It matches no step.",
    ]
    assert set(measured(calibration)) == {"cam0:decode", "boxes0"}


def test_a_call_of_a_step_that_runs_three_times_is_a_third_of_its_frame():
    stages = ONE | {"net0": ONE["net0"] | {"repeat": 3}}
    calibration = calibrate(plan(stages), as_file(run_export(plan(ONE))))
    assert measured(calibration)["net0"] == plan(stages).step["net0"].busy_ms


def test_only_measured_figures_change_and_each_says_so():
    platform = calibrated("net0,5").platform
    assert platform["extends"] == "modalix" and list(platform["processors"]) == ["MLA"]
    before, after = (
        {n.path: n for n in platform_numbers(platform_document(p))} for p in ("modalix", platform)
    )
    changed = [number for path, number in after.items() if number.value != before[path].value]
    assert changed and {number.basis for number in changed} == {"measured"}


def test_a_measured_figure_narrows_the_range_and_is_not_asked_for_again():
    cameras = neatviz.load("eight_cameras")
    before = neatviz.plan(cameras)
    platform = calibrate(before, {"t.csv": b"step,busy_ms\ncam:decode,4.5"}).platform
    after = neatviz.plan(set_value(cameras, "platform", platform))
    assert after.step["cam:decode"].basis == "measured"
    assert after.throughput_range_fps[0] > before.throughput_range_fps[0]
    assert "rate of Decoder" in judge(before).line and "rate of Decoder" not in judge(after).line


def test_calibrating_again_keeps_earlier_figures_and_edits_in_one_file_that_needs_no_other():
    mine = b"extends: modalix\nprocessors: {A65: {lanes: 4}, APU: null}\nprefer: {audio: A65}"
    first = calibrate(
        neatviz.plan(graph(ONE, {"mine.yaml": mine}, platform="mine.yaml")), {"t": b"id,busy_ms\nnet0,5"}
    )
    files = {"first.yaml": platform_text(first.platform).encode()}
    second = calibrate(neatviz.plan(graph(ONE, files, platform="first.yaml")), {"t": b"id,busy_ms\nrgb0,3"})
    route = neatviz.plan(
        neatviz.loads(platform_text({"platform": second.platform, "stages": ONE}), NamedFiles())
    )
    assert [route.step[name].busy_ms for name in ("net0", "rgb0")] == pytest.approx([5, 3], rel=0.01)
    assert route.platform.lanes("A65") == 4 and "APU" not in route.platform.processors
    assert route.platform.basis_of("processors.A65.lanes") == "given"
    assert (route.platform.name, second.platform["extends"]) == ("modalix-measured", "modalix")


def test_repeated_rows_take_their_median_and_stages_or_kinds_name_their_step():
    assert measured(calibrated("net0,2\nNET0,90\nnet0,3\nfit0,4\nBoxDecode,1")) == {
        "net0": 3,
        "rgb0": 4,
        "boxes0": 1,
    }


@pytest.mark.parametrize(
    ("rows", "changes", "reason"),
    [
        ("rgb0,1\nfit0,1", {}, "both belong to the step 'rgb0'"),
        ("nett0,1", {}, "Did you mean 'net0'?"),
        ("out0,1", {}, "charges nothing"),
        ("net0,0", {}, "Its time is 0"),
        ("net0,", {}, "It has no time"),
        ("net0,1", {"net0": ONE["net0"] | {"time_ms": 2}}, "'time_ms' of its own"),
    ],
)
def test_a_row_that_can_correct_nothing_is_listed_with_the_reason(rows, changes, reason):
    calibration = calibrated(f"boxes0,1\n{rows}", ONE | changes)
    assert list(measured(calibration)) == ["boxes0"] and reason in calibration.unused[0].reason
    with pytest.raises(neatviz.InputError, match="No measured time belongs"):
        calibrated(rows, ONE | changes)


def test_times_that_no_figures_give_and_likely_slips_of_unit_are_remarked_on():
    twins = chain(("a", "input", {"shape": [999]}), ("b", "quantize", {"scale": 1}))
    remarks = " ".join(calibrated("b,1\nc,900", twins | {"c": twins["b"]}).remarks)
    assert "No numbers give all of these times" in remarks and "'c' measures" in remarks


def test_our_own_tables_read_back():
    route = plan(ONE)
    calibration = calibrate(route, {"steps.csv": steps_csv(route).encode()})
    assert not calibration.unused
    assert all(each.after == pytest.approx(each.before, rel=0.001) for each in calibration.corrections)
    filled = blank_times_csv(route).replace(",\r\n", ",2\r\n")
    assert len(calibrate(route, {"times.csv": filled.encode()}).results) == 5


def test_the_run_exports_of_a_cascades_program_go_to_the_steps_between_their_ends():
    route, files = neatviz.plan(neatviz.load("crop_and_classify")), {}
    for name, ends, ms in (("detect", ("rgb", "boxes"), 1), ("classify", ("crop", "classify"), 2)):
        plugins = [{"backend": "MLA", "phase": "Run", "latency_ms": latency(ms)}]
        plugins.append({"backend": "CVU", "kernel_name": "preproc", "latency_ms": latency(ms / 4)})
        export = {"schema": "sima.neat.graph_run", "run": {"plugin_metrics_unattributed": plugins}}
        export["graph"] = {"named_inputs": ends[:1], "named_outputs": ends[1:]}
        files[f"{name}_run.json"] = as_file(export)["run.json"]
    crops = 4.5
    assert measured(calibrate(route, files)) == {
        "fit": 0.25,
        "detect": 1,
        "crop": 0.5 * crops,
        "classify": 2 * crops,
    }


def test_a_platform_is_written_with_its_numbers_as_they_were_typed():
    typed = {"mine.yaml": b"extends: modalix\nprocessors: {MLA: {dispatch_ms: 1.50, gb_per_s: 1e3}}"}
    document = platform_document("mine.yaml", NamedFiles(typed))
    text = platform_text(document)
    assert "dispatch_ms: 1.50\n" in text and "gb_per_s: 1e3\n" in text
    assert YAML(typ="safe").load(text) == document
