"""One of a lesson's pictures, at one position of its controls. The page and the command line share this."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from neatviz.analysis.what_if import Alternative, on_every_platform
from neatviz.base.errors import InputError, NoRouteError
from neatviz.base.validation import fold_case, fold_keys
from neatviz.executor.runner import execute
from neatviz.ops.base import Tensor
from neatviz.render.canvas.drawing import Drawing
from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text
from neatviz.render.chip.drawing import chip_body
from neatviz.render.diagram.route import node_ids, route_drawing
from neatviz.render.options import Options
from neatviz.render.player.replay import Replay, replay_of_route
from neatviz.render.previews import Preview, preview
from neatviz.route.describe import provenance
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.document import COMPARING_PICTURES, GPU_PICTURES, Exhibit
from neatviz.teaching.gpu.memory import roofline_picture, roofline_point
from neatviz.teaching.gpu.step import step_pictures
from neatviz.teaching.gpu.tiles import tile_of, tiles_picture
from neatviz.teaching.host_code import Listing, offload_listing
from neatviz.teaching.pictures.bars import Variants, bars_picture, step_duration, step_name
from neatviz.teaching.pictures.charts import pipeline_picture, sweep_picture, waterfall_picture
from neatviz.teaching.pictures.frames import frames_picture
from neatviz.teaching.pictures.offload import offload_picture
from neatviz.teaching.pictures.setting import setting_picture
from neatviz.teaching.pictures.tables import bytes_picture, questions_picture
from neatviz.teaching.planning import Position, outcome, sweep
from neatviz.teaching.quantities import step_of
from neatviz.teaching.reading import Lesson

_DIAGRAM_WIDTHS_PX = (560, 760, 1080)
_STAGE_ASPECT = 1.7
_PREVIEW_SIDE = 480
_MOST_PREVIEWS = 6


@dataclass(frozen=True)
class Previews:
    """What each stage gave in a real run."""

    by_stage: dict[str, Preview]
    caption: str


@dataclass(frozen=True)
class Playing:
    """A route, and the events of a simulated run to replay over it."""

    route: Picture
    replay: Replay
    caption: str

    def on_screen(self) -> dict[str, object]:
        """What web/playing.js shows."""
        return {"svg": svg_text(self.route.drawing), "replay": self.replay}


Shown = Picture | Previews | Listing | Playing


def variants_shown(lesson: Lesson, exhibit: Exhibit, position: Position, variant: str) -> Variants:
    names = lesson.variants_of(exhibit) if exhibit.show in COMPARING_PICTURES else (variant,)
    return {name: outcome(lesson, name, position, exhibit.set) for name in names}


def pickable_steps(
    lesson: Lesson, exhibit: Exhibit, position: Position, variant: str
) -> dict[str, tuple[str, Step]]:
    """The steps whose arithmetic can be shown, with their labels, by 'variant.step'."""
    return {
        f"{name}.{step.id}": (f"{each.name}: {step_name(each.route, step)}, {step_duration(step)}", step)
        for name, each in variants_shown(lesson, exhibit, position, variant).items()
        if each.route
        for step in each.route.steps
        if step.cost.total_ns
    }


def draw(lesson: Lesson, exhibit: Exhibit, position: Position, variant: str, theme: str) -> Shown:
    """Raises a NeatvizError that says why, where there is nothing to draw."""
    shown = _draw(lesson, exhibit, position, variant, theme)
    fixed = [f"'{each.label}'" for each in lesson.file.controls.values() if exhibit.overrides(each)]
    remark = f" It has settings of its own, and does not follow {' or '.join(fixed)}." if fixed else ""
    return replace(shown, caption=shown.caption + remark)


def _draw(lesson: Lesson, exhibit: Exhibit, position: Position, variant: str, theme: str) -> Shown:
    variants = variants_shown(lesson, exhibit, position, variant)
    match exhibit.show:
        case "bars":
            return bars_picture(variants, exhibit.figure, theme, exhibit.stage)
        case "sweep":
            curves = sweep(lesson, tuple(variants), position, exhibit.figure, exhibit.set)
            return sweep_picture(curves, exhibit.figure, theme)
        case "waterfall":
            return waterfall_picture(variants, theme)
        case "pipeline":
            return pipeline_picture(variants, theme)
        case "roofline":
            return _roofline(variants, exhibit, theme)
        case "frames":
            return frames_picture(variants, theme)
        case "tiles":
            return _tiles(variants, exhibit, theme)
        case "bytes":
            return bytes_picture(_tensors_read(variants, exhibit), theme)
    return _draw_one(variant, _route(variants[variant]), exhibit, theme)


def _draw_one(name: str, route: RouteGraph, exhibit: Exhibit, theme: str) -> Shown:
    if exhibit.show in GPU_PICTURES:
        return _inside_step(route, exhibit, theme)
    match exhibit.show:
        case "setting":
            return setting_picture(route, theme)
        case "chip":
            return _diagram(name, route, "The route on the chip", partial(chip_body, route, theme))
        case "questions":
            return questions_picture(name, route, theme)
        case "play":
            return _playing(name, route, theme)
        case "code":
            return offload_listing(route)
        case "result":
            return _results(route)
        case "platforms":
            picture = bars_picture(_on_platforms(route), exhibit.figure, theme)
            return Picture(picture.title, picture.caption, picture.drawing)  # its steps are no variant's
        case "offload":
            if offload := offload_picture(name, route, theme):
                return offload
            raise InputError("Nothing runs on a GPU here.", "Pin a stage to one.")
    return _route_picture(name, route, Options(theme=theme))


def _route_picture(name: str, route: RouteGraph, options: Options) -> Picture:
    plain = replace(options, detail="overview", caption=False)
    return _diagram(name, route, "The route", lambda px: route_drawing(route, replace(plain, width_px=px)))


def _playing(name: str, route: RouteGraph, theme: str) -> Playing:
    picture = _route_picture(name, route, Options(theme=theme, critical_path=False, hide=("legend",)))
    return Playing(picture, replay_of_route(route, theme), "A simulated run. Frames pile up where they wait.")


def _on_platforms(route: RouteGraph) -> Variants:
    """A platform that the lesson or its controls have changed takes the place of the one that it extends."""
    plans = {each.name: each for each in on_every_platform(route.graph)}
    choice = route.graph.platform
    if isinstance(choice, str) and fold_case(choice) in plans:
        return plans
    base = fold_case(choice if isinstance(choice, str) else fold_keys(choice).get("extends"))
    name = base if base in plans else route.platform.name
    return plans | {name: Alternative(f"{name}, as set here", route)}


def _diagram(name: str, route: RouteGraph, title: str, at_width: Callable[[int], Drawing]) -> Picture:
    """Laid out at whichever width lets it be shown largest."""
    drawings = map(at_width, _DIAGRAM_WIDTHS_PX)
    best = min(drawings, key=lambda drawing: max(drawing.width, drawing.height * _STAGE_ASPECT))
    picks = {node: (name, step) for step, node in node_ids(route).items()}
    return Picture(title, provenance(route), best, picks)


def _route(variant: Alternative) -> RouteGraph:
    if variant.route is None:
        raise NoRouteError(f"There is nothing to draw, since '{variant.name}' has no route here.")
    return variant.route


def _step(route: RouteGraph, exhibit: Exhibit) -> Step:
    if exhibit.stage:
        return step_of(route, exhibit.stage)
    return max(route.steps, key=lambda step: (not step.is_transfer, step.cost.total_ns))


def _inside_step(route: RouteGraph, exhibit: Exhibit, theme: str) -> Picture:
    step = _step(route, exhibit)
    if not (pictures := step_pictures(route, step, theme)):
        raise InputError(
            f"'{step.id}' does not run on a GPU here.", "Pin it to one, or name another 'stage'."
        )
    if exhibit.show not in pictures:
        setting = "'branches' above 1" if exhibit.show == "branch" else "some 'barriers'"
        raise InputError(f"'{step.id}' has no {exhibit.show}.", f"Give its 'launch' {setting}.")
    return pictures[exhibit.show]


def _roofline(variants: Variants, exhibit: Exhibit, theme: str) -> Picture:
    routes = {each.name: each.route for each in variants.values() if each.route}
    points = {label: roofline_point(route, _step(route, exhibit)) for label, route in routes.items()}
    if not (placed := {label: point for label, point in points.items() if point}):
        raise InputError(
            "No step here has both modelled arithmetic and memory traffic.", "Name another 'stage'."
        )
    return roofline_picture(placed, theme)


def _tiles(variants: Variants, exhibit: Exhibit, theme: str) -> Picture:
    steps = {name: (each.name, _step(each.route, exhibit)) for name, each in variants.items() if each.route}
    if not (tiled := {name: each for name, each in steps.items() if tile_of(each[1])}):
        raise InputError(
            "No product in tiles runs on a GPU here.", "Give a 'matmul' a 'tile', and pin it to one."
        )
    return tiles_picture(tiled, theme)


def _tensors_read(variants: Variants, exhibit: Exhibit) -> dict[str, Tensor]:
    """The tensor that the stage is given in the graph, and then what it really reads in each variant."""
    tensors: dict[str, Tensor] = {}
    for each in variants.values():
        route = _route(each)
        step, results = _step(route, exhibit), execute(route, inspect=True)
        if not step.inputs or step.inputs[0] not in results.buffers:
            raise InputError(f"'{step.id}' reads nothing that can be computed.", "Name another 'stage'.")
        sources = route.graph.stages[step.owner].sources
        if not tensors:
            given = [tensor for (stage, _), tensor in results.stage_outputs.items() if stage in sources]
            tensors |= {f"{tensor.type.dtype}, as given": tensor for tensor in given[:1]}
        tensors[each.name] = results.buffers[step.inputs[0]]
    return tensors


def _results(route: RouteGraph) -> Previews:
    results = execute(route, inspect=True)
    made = [
        step for step in route.steps if not step.is_transfer and set(step.outputs[:1]) & set(results.buffers)
    ]
    shown = {}
    for step in made[-_MOST_PREVIEWS:]:
        tensor = results.buffers[step.outputs[0]]
        shown[f"{step.id}: {'×'.join(map(str, tensor.type.shape))}"] = preview(tensor, _PREVIEW_SIDE)
    stops = "".join(f" It stopped at '{step}': {reason}." for step, reason in results.stopped.items())
    return Previews(shown, f"One frame, really computed in numpy along this route.{stops}")
