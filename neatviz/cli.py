"""The command line: a thin shell over the public functions. Each command imports only what it needs."""

import gc
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import neatviz
from neatviz.base.errors import InputError, NeatvizError, NoRouteError
from neatviz.base.files import FolderFiles, inputs_protected, open_file, write_file
from neatviz.base.limits import MAX_CLIP_FRAMES
from neatviz.base.units import counted
from neatviz.planner.searching import before_each_search
from neatviz.render.terminal import SearchProgress, frame_progress, guard_streams, plain_warnings, say, warn
from neatviz.render.views import VIEWS

if TYPE_CHECKING:
    from neatviz.route.route_graph import RouteGraph

commands = typer.Typer(
    help="See how a pipeline runs on a chip with several kinds of processor.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

File = Annotated[
    str, typer.Argument(help="A graph file, a sample's name, a model, a .gst line, or an exported figure.")
]
PlatformName = Annotated[str | None, typer.Option(help="A built-in platform, or a platform file.")]
Strategy = Annotated[str | None, typer.Option(help="rules, latency, throughput or heft.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change the document, as in stages.fit.width=320."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Output = Annotated[Path, typer.Option("-o", "--output", help="The file to write, or overwrite.")]
DeviceNumber = Annotated[
    int | None, typer.Option(metavar="N", help="As `neatviz measure` lists them; the best GPU unless given.")
]


def _pairs(option: str, texts: list[str] | None, example: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{option} {text} has no '='.", f"Write it as in {option} {example}.")
    return dict(text.split("=", 1) for text in texts or ())


def _settings(texts: list[str] | None) -> dict[str, Any]:
    from neatviz.base.yaml_document import read_yaml

    values = {}
    for key, text in _pairs("--set", texts, "stages.fit.width=320").items():
        # An argument has no comments: its '#' is text, as in 'Camera #2'.
        is_plain_text = "#" in text and not text.lstrip().startswith(("[", "{", '"', "'"))
        try:
            values[key] = text if is_plain_text else read_yaml(text)[0]
        except InputError as error:
            raise InputError(f"In --set {key}: {error.problem}", error.fix) from None
    return values


def _route(file: str, platform: str | None, strategy: str | None, settings: list[str] | None) -> "RouteGraph":
    return neatviz.plan(
        neatviz.load(file, platform=platform, strategy=strategy, settings=_settings(settings))
    )


def _check_platform_name(output: Path | None) -> None:
    if output and output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The platform cannot be written to '{output}'.", "Name a .yaml file.")


def _print_json(document: Mapping[str, Any]) -> None:
    say(json.dumps(document, indent=2, allow_nan=False))


@commands.callback()
def _around_every_command(context: typer.Context) -> None:
    context.with_resource(inputs_protected())
    context.with_resource(plain_warnings())
    context.with_resource(before_each_search(context.with_resource(SearchProgress()).begin))


@commands.command()
def app(
    file: Annotated[str | None, typer.Argument(help="What to open; a sample unless given.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
    address: Annotated[
        str, typer.Option(help="0.0.0.0 lets other machines in, as for a class.")
    ] = "127.0.0.1",
    allow_measuring: Annotated[
        bool, typer.Option("--allow-measuring", help="Let visitors from other machines measure this one.")
    ] = False,
) -> None:
    """Open the page in a browser."""
    from neatviz.ui.launching import launch

    launch(file, port, address, allow_measuring=allow_measuring)


@commands.command()
def samples() -> None:
    """List the sample graphs."""
    from neatviz import loading

    for name, path in loading.samples().items():
        say(f"{name:18}{loading.read_text(path.read_text(encoding='utf-8')).description}")


@commands.command()
def plan(
    file: File,
    as_json: AsJson = False,
    explain: Annotated[bool, typer.Option(help="Add each step's arithmetic and other processors.")] = False,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Give each stage a processor and a memory segment, and print the route."""
    route = _route(file, platform, strategy, settings)
    if as_json:
        _print_json(route.to_dict())
    else:
        say(route.describe(explain=explain, warnings=False))
    warn(*route.warnings)


@commands.command()
def simulate(
    file: File,
    as_json: AsJson = False,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Send many frames through the route, and say whether the streams fit."""
    from neatviz.analysis.advice import advised_line
    from neatviz.analysis.summaries import simulation_text
    from neatviz.analysis.verdict import word_verdict

    route = _route(file, platform, strategy, settings)
    timeline = neatviz.simulate(route)
    verdict = advised_line(word_verdict(timeline.capacity).line, route)
    if as_json:
        _print_json(timeline.to_dict() | {"verdict": verdict})
    else:
        say(simulation_text(timeline, verdict))
    warn(*route.warnings)


@commands.command()
def sweep(
    file: File,
    keys: Annotated[str, typer.Argument(help="A dotted path, or several joined by commas.")],
    values: Annotated[list[float], typer.Argument(help="The values to try.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Draw it, as .svg, .png or .pdf.")
    ] = None,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Plan and simulate for each value of a number, such as run.streams."""
    from neatviz.analysis.summaries import sweep_text
    from neatviz.analysis.sweep import sweep as sweep_values
    from neatviz.analysis.sweep import sweep_warnings

    graph = neatviz.load(file, platform=platform, strategy=strategy, settings=_settings(settings))
    points = list(sweep_values(graph, keys.split(","), values))
    if all(point.error for point in points):
        raise InputError(points[0].error)
    if output:
        from neatviz.render.export import export_sweep

        export_sweep(graph.name, keys, points, output)
    say(sweep_text(keys, points))
    warn(*sweep_warnings(points))


@commands.command()
def run(
    file: File,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="STAGE=PATH", help="A clip, picture, WAV or .npy file for a source."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="Save the results as .npz, .jsonl or .mp4.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(min=1, max=MAX_CLIP_FRAMES, help="How many to run, of a clip or the scene.")
    ] = None,
    download: Annotated[bool, typer.Option(help="Fetch any weights that the graph needs.")] = False,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Run one frame, or a clip frame by frame, along the route in numpy."""
    from neatviz.analysis.playback import tally_lines
    from neatviz.analysis.summaries import output_lines, results_text
    from neatviz.executor.playback import Playback
    from neatviz.render.recording import saving

    route = _route(file, platform, strategy, settings)
    if download:
        _download_weights(route)
        route = _route(file, platform, strategy, settings)
    playback = Playback(route, _pairs("--input", inputs, "cam=photo.jpg"), frames)
    if frames or playback.clips or (output and output.suffix.lower() in (saving.VIDEO, saving.LINES)):
        with frame_progress(playback.expected_frames) as after_frame:
            last = saving.record(playback, output, after_frame)
        say("\n".join([*tally_lines(route, playback.tally), "", "The last frame:", *output_lines(last)]))
        if not frames and not playback.clips:
            warn("With no clip, it runs one frame. Give --frames for more.")
    else:
        results = next(playback.frames()).results
        if output:
            write_file(output, results.to_npz())
        say(results_text(results))
    stops = [f"The run stopped at '{step}': {reason}." for step, reason in playback.tally.stopped.items()]
    warn(*route.warnings, *playback.tally.notes, *stops)


def _download_weights(route: "RouteGraph") -> None:
    from rich.console import Console
    from rich.progress import Progress

    from neatviz.loading import missing_weights
    from neatviz.networks.zoo import download

    for name in missing_weights(route.graph):
        with Progress(console=Console(stderr=True)) as bar:
            task = bar.add_task(f"Downloading {name}", total=1)
            download(name, lambda done: bar.update(task, completed=done))  # noqa: B023 (called at once)


@commands.command()
def export(
    file: File,
    output: Output,
    view: Annotated[str, typer.Option(help=f"One of: {', '.join(VIEWS)}.")] = "route",
    baseline: Annotated[str | None, typer.Option(help="The 'before' of --view compare or diff.")] = None,
    direction: Annotated[str, typer.Option(help="right or down.")] = "right",
    group: Annotated[str, typer.Option(help="none, processor or memory.")] = "none",
    detail: Annotated[
        str, typer.Option(help="compact, overview, types or buffers; auto is types if they fit.")
    ] = "auto",
    theme: Annotated[str, typer.Option(help="light, dark or greyscale.")] = "light",
    size: Annotated[str, typer.Option(help="slide, column (86 mm) or free: what to fit.")] = "slide",
    width_mm: Annotated[float | None, typer.Option(help="The width in print, in place of --size.")] = None,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="PART,...", help="Any of title, subtitle, times, footer, legend and notes."),
    ] = None,
    critical_path: Annotated[bool, typer.Option(help="Mark the critical path.")] = True,
    embed: Annotated[bool, typer.Option(help="Carry the graph inside an SVG, a PNG or a report.")] = True,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Write a figure, a report or a program: .svg .png .pdf .dot .mmd .csv .html .trace.json .py .gst."""
    from neatviz.analysis.compare import warnings_of_both

    route = _route(file, platform, strategy, settings)
    before = neatviz.plan(neatviz.load(baseline)) if baseline else None
    neatviz.export(
        route,
        output,
        view=view,
        baseline=before,
        direction=direction,
        group=group,
        detail=detail,
        theme=theme,
        size=size,
        critical_path=critical_path,
        embed=embed,
        width_mm=width_mm,
        hide=hide or (),
    )
    warn(*(warnings_of_both(before, route) if before else route.warnings))


@commands.command()
def compare(
    before: File,
    after: File,
    as_json: AsJson = False,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="Draw both waterfalls.")] = None,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Say what moved between two plans. --platform, --strategy and --set apply to both."""
    from neatviz.analysis.compare import compare as compare_routes
    from neatviz.analysis.compare import warnings_of_both
    from neatviz.analysis.summaries import comparison_text

    comparison = compare_routes(*(_route(file, platform, strategy, settings) for file in (before, after)))
    if output:
        neatviz.export(comparison.after, output, view="compare", baseline=comparison.before)
    if as_json:
        _print_json(comparison.to_dict())
    else:
        say(comparison_text(comparison))
    warn(*warnings_of_both(comparison.before, comparison.after))


@commands.command()
def calibrate(
    file: File,
    measured: Annotated[list[str], typer.Argument(help="Neat run exports, or tables of step and busy_ms.")],
    output: Annotated[Path | None, typer.Option("-o", "--output", help="The platform file to write.")] = None,
    figure: Annotated[
        Path | None, typer.Option(help="Draw modelled beside measured: .svg .png .pdf.")
    ] = None,
    platform: PlatformName = None,
    strategy: Strategy = None,
    settings: Settings = None,
) -> None:
    """Set a plan beside times measured on a real system, and correct the platform's numbers by them."""
    from neatviz.analysis.calibration import calibrating, wording
    from neatviz.platforms.load import platform_text

    _check_platform_name(output)
    route = _route(file, platform, strategy, settings)
    files = {name: open_file(FolderFiles(Path()), name, "", "Check its path.") for name in measured}
    calibration = calibrating.calibrate(route, files)
    if figure:
        from neatviz.render.export import export_calibration

        export_calibration(calibration, figure)
    say(wording.calibration_text(calibration))
    if output:
        write_file(output, platform_text(calibration.platform).encode())
        say(f"\nWrote {output}. Give it to any command as --platform.")
    warn(*route.warnings)


@commands.command("import")
def import_model(
    model: Annotated[
        str, typer.Argument(help="An ONNX or MPK model, a .gst launch line, or an exported figure.")
    ],
    output: Output,
    settings: Settings = None,
) -> None:
    """Turn a model or a launch line into a graph file. Give a dynamic dimension as --set dims.NAME=SIZE."""
    from neatviz.graph.document import graph_warnings, to_document
    from neatviz.graph.text import graph_text
    from neatviz.importers.rebasing import rebased, with_outline_files
    from neatviz.loading import locate, outlines_in_use, samples

    if output.suffix.lower() not in (".yaml", ".yml", ".json"):
        raise InputError(f"The graph cannot be written to '{output}'.", "Name a new .yaml or .json file.")
    graph = neatviz.load(model, settings=_settings(settings))
    if (source := locate(model)) not in samples().values():  # a sample's files are found from anywhere
        graph = rebased(graph, source.parent, output.parent)
    graph, outline_files = with_outline_files(graph, outlines_in_use(graph))
    for name, outline in outline_files.items():
        write_file(output.parent / name, outline)
        say(f"Wrote {output.parent / name}: a model's outline, which plans but has no weights.")
    as_json = output.suffix.lower() == ".json"
    write_file(output, (json.dumps(to_document(graph), indent=2) if as_json else graph_text(graph)).encode())
    say(f"Wrote {output}, with {counted(len(graph.stages), 'stage')}.")
    warn(*graph_warnings(graph))


@commands.command()
def measure(
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="The platform file. Without it, only list the devices."),
    ] = None,
    device: DeviceNumber = None,
) -> None:
    """Time this computer's CPU and an OpenCL device for about a minute, and write a platform file."""
    from neatviz.measuring.command import measure_command

    _check_platform_name(output)
    measure_command(output, device)


@commands.command()
def lesson(
    source: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="A lesson's name or number, or a lesson file.")
    ] = None,
    values: Annotated[
        list[str] | None, typer.Option("--set", metavar="CONTROL=VALUE", help="Move one of its controls.")
    ] = None,
    pins: Annotated[
        list[str] | None, typer.Option("--pin", metavar="STAGE=PROCESSOR", help="A student's choice.")
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="A folder for its pictures, or an .html file for all of it."),
    ] = None,
    format: Annotated[str, typer.Option(help="svg, png or pdf.")] = "svg",
    theme: Annotated[str, typer.Option(help="light, dark or greyscale.")] = "light",
    check: Annotated[bool, typer.Option(help="Test its claims at every position of its controls.")] = False,
    measure: Annotated[bool, typer.Option(help="Really run its offloads, on an OpenCL device.")] = False,
    device: DeviceNumber = None,
) -> None:
    """List the lessons, or print one and write its pictures."""
    from neatviz.teaching import checking, summaries
    from neatviz.teaching.planning import tell
    from neatviz.teaching.reading import load_lesson

    if source is None:
        say(summaries.lesson_list())
        return
    chosen = load_lesson(source)
    position = summaries.chosen_position(
        chosen, _pairs("--set", values, "side=512"), _pairs("--pin", pins, "sum=GPU")
    )
    telling = tell(chosen, position)
    say(checking.check_everywhere(chosen) if check else summaries.telling_text(chosen, position, telling))
    warn(*telling.problems)
    if measure or device is not None:
        from neatviz.teaching.real_offload import print_real_offloads

        print_real_offloads(chosen, position, device)
    if folder and folder.suffix.lower() in (".html", ".htm") and not folder.is_dir():
        from neatviz.teaching.handout.building import save_handout

        warn(*save_handout(chosen, position, folder, theme))
        say(f"\nWrote {folder}")
    elif folder:
        from neatviz.teaching.pictures.saving import save_pictures

        written, left_out = save_pictures(chosen, position, folder, format, theme)
        say("".join(f"\nWrote {path}" for path in written))
        warn(*left_out)


def main() -> None:
    gc.set_threshold(200_000)  # importing makes many objects and no garbage
    guard_streams()
    try:
        commands(prog_name="neatviz")
    except NeatvizError as error:
        say(f"{'No route' if isinstance(error, NoRouteError) else 'Error'}: {error}", error=True)
        sys.exit(1 if isinstance(error, NoRouteError) else 2)
    except MemoryError:
        say("Error: This computer ran out of memory. Try smaller tensors or fewer frames.", error=True)
        sys.exit(2)
    finally:
        gc.freeze()  # nor is any worth collecting on the way out
