"""The shorthand `camera -> resize -> model -> output`: a sketch, with defaults that fit.

A step is an op, a preset or an ONNX file, and may have a size and settings: `resize 320x320 mode=crop`. What a step
needs before it is inserted. Each line is a chain, and one that starts with an earlier stage branches from it.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver
from neatviz.base.limits import MAX_ELEMENTS
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.tensor import looks_channels_first
from neatviz.importers.growing import GrowingGraph, Size, blanked, error_at, plain_text, quoted
from neatviz.importers.typed_text import ARROW, COMMENT
from neatviz.ops.base import Op
from neatviz.ops.catalogue import CATALOGUE, declaration, find_op
from neatviz.ops.model import Model
from neatviz.ops.presets import PRESETS

_WORD = re.compile(r"""([\w-]+)[ \t]*[=:][ \t]*("[^"]*"|'[^']*'|\[[^=]*\]|[^\s,()]+)|[^\s,()]+""")
_SIZE = re.compile(r"(\d{1,6})(?:[x×](\d{1,6}))?", re.IGNORECASE)
_AFTER_DIGIT_AND_COMMA = re.compile(r"(?<=\d,)")
_OTHER_WORDS = {
    **{"cam": "camera", "webcam": "camera", "photo": "image", "file": "video", "mic": "wav"},
    **{"convert": "color_convert", "rgb": "color_convert", "scale": "resize", "norm": "normalize"},
    **dict.fromkeys(("net", "detect", "detector", "yolo", "classify", "classifier", "infer"), "model"),
    **{"boxes": "box_decode", "nms": "box_decode", "tracker": "track", "draw": "overlay"},
    **dict.fromkeys(("display", "sink", "result", "out"), "output"),
}
_FINDS = ("model", "box_decode", "track")  # a network for pictures that follows one of these reads crops
_NETWORK_KEYS = {"preset", "onnx", "gmacs", "output_shapes"}
# Tried in turn: what may start a chain that has no source, and what may go before a step that does not fit.
_STARTS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("camera", {}),
    ("wav", {}),
    ("input", {"shape": [64, 64], "dtype": "float32"}),
    ("image", {"width": 32, "height": 32}),
)
_BRIDGES = (
    *((), ("color_convert",), ("box_decode",), ("normalize",), ("color_convert", "normalize")),
    *(("quantize",), ("color_convert", "normalize", "quantize")),
    *(("crop",), ("box_decode", "crop")),
    *(("tessellate",), ("g711_encode",), ("dense_descriptors",), ("color_convert", "dense_descriptors")),
    *(("cdp_accumulate",), ("model", "box_decode"), ("model",)),
)


@dataclass
class _Step:
    word: str
    position: int
    op: type[Op] | None = None  # None for a word that is no op
    keys: dict[str, Any] = field(default_factory=dict)


def import_shorthand(text: str, title: str, files: Resolver) -> str:
    """The text of a graph file."""
    graph = GrowingGraph(files)
    for chain in _chains(text):
        sketch = _ChainSketch(graph)
        if chain[0].word in graph.entries and not chain[0].keys.keys() - _NETWORK_KEYS:
            sketch.last = chain.pop(0).word
        for place, step in enumerate(chain):
            try:
                sketch.add(step, chain[place + 1 :])
            except InputError as error:
                raise error_at(
                    text, step.position, f"{quoted(step.word)}: {error.problem}", error.fix
                ) from None
    return graph.text(text, {"name": title or "Sketch"})


def _chains(text: str) -> Iterator[list[_Step]]:
    """A line that ends or starts with an arrow goes on from its neighbour."""
    code = blanked(COMMENT, plain_text(text)).rstrip()
    chain: list[_Step] = []
    arrow, count = None, 0
    for part in re.finditer(rf"({ARROW.pattern})|(?=[^\s;])(?:(?!{ARROW.pattern})[^\n;])+", code):
        if part[1] and (arrow or not chain):
            raise error_at(text, part.start(), "This arrow has no step before it.", "Add one, or remove it.")
        if not part[1]:
            if (count := count + 1) > MAX_ELEMENTS:
                raise error_at(text, part.start(), f"There are more than {MAX_ELEMENTS:,} steps, the limit.")
            if chain and not arrow:
                yield chain
                chain = []
            chain.append(_read_step(code, part))
        arrow = part if part[1] else None
    if arrow:
        raise error_at(text, arrow.start(), "Nothing follows this arrow.", "Add a step, such as output.")
    yield chain


def _read_step(text: str, part: re.Match[str]) -> _Step:
    words = list(_WORD.finditer(text, *part.span()))
    if not words:
        raise error_at(text, part.start(), "This step has no name.", "Name an op, such as resize.")
    for each in words:
        if each[0].isdecimal() and _AFTER_DIGIT_AND_COMMA.match(text, each.start()):
            fix = "Write a number as 29.97 or 1920, and a size as 640x480."
            raise error_at(text, each.start() - 1, "This comma would make two numbers of one.", fix)
    word = words[0][0]
    keys = _network_keys(word)
    op = Model if keys else declaration(_OTHER_WORDS.get(word.lower(), word))
    if op is None:
        if near := get_close_matches(word.lower()[:60], [*CATALOGUE, *PRESETS], n=1, cutoff=0.8):
            raise error_at(
                text, part.start(), f"There is no op {quoted(word)}.", f"Did you mean '{near[0]}'?"
            )
        word = " ".join(each[0] for each in words if not each[1]) or word
        words = [words[0], *(each for each in words[1:] if each[1])]
    named: dict[str, Any] = {}  # as key=value, which goes before a size or a network's name
    for each in words[1:]:
        try:
            _add_setting(named if each[1] else keys, each)
        except InputError as error:
            raise error_at(text, each.start(), error.problem, error.fix) from None
    return _Step(word, part.start(), op, keys | named)


def _add_setting(keys: dict[str, Any], word: re.Match[str]) -> None:
    setting = _setting(word)
    if twice := next((key for key in setting if key in keys), None):
        fix = "Keep one. A size is one word, as 640x480, and an arrow goes between two steps."
        raise InputError(f"{quoted(word[0])} gives the step a second {twice}.", fix)
    keys |= setting


def _network_keys(word: str) -> dict[str, Any]:
    if word.lower().endswith(".onnx"):
        return {"onnx": word}
    return {"preset": word.lower()} if word.lower() in PRESETS else {}


def _setting(word: re.Match[str]) -> dict[str, Any]:
    if word[1] and word[1].lower() not in ("op", "inputs", "name"):
        return {word[1].lower(): read_yaml(word[2])[0]}
    if size := _SIZE.fullmatch(word[0]):
        return {"width": int(size[1]), "height": int(size[2] or size[1])}
    if keys := _network_keys(word[0]):
        return keys
    raise InputError(
        f"{quoted(word[0])} is not a setting.", "Write key=value, a size such as 640x480, or an arrow."
    )


@dataclass
class _ChainSketch:
    graph: GrowingGraph
    last: str | None = None

    def add(self, step: _Step, later: Sequence[_Step]) -> None:
        """With the fewest stages before it that make it fit. If none do, the error is that of the step itself."""
        is_source = step.op is not None and step.op.max_inputs == 0
        if is_source and self.last:
            raise InputError("It is a source, and takes no input.", "Start a new line with it.")
        if self.last and not self.graph.outputs[self.last]:
            raise InputError(f"It follows '{self.last}', which gives nothing.", "Move it before that.")
        last, errors = self.last, []
        for bridge in _BRIDGES[: 1 if is_source else None]:
            for start in (None,) if last or is_source else _STARTS:
                try:
                    with self.graph.all_or_nothing():
                        self.last = self.graph.add(start[0], start[0], **start[1]) if start else last
                        for op in bridge:
                            self._append(_Step(op, 0, find_op(op)), [step, *later])
                        return self._append(step, later)
                except InputError as error:
                    errors.append(error)
        raise errors[0]

    def _append(self, step: _Step, later: Sequence[_Step]) -> None:
        graph, inputs = self.graph, [self.last] if self.last else []
        if step.op is None:
            keys = {"passes_on": bool(later) or None, "label": step.word} | step.keys
            self.last = graph.add(step.word, "task", inputs, **keys)
            if "time_ms" not in keys:
                graph.guess(self.last, f"There is no op {quoted(step.word)}, so it is untimed.")
        elif step.op.role == "model":
            self._append_model(step, later)
        else:
            self._append_op(step, step.op, later)

    def _append_op(self, step: _Step, op: type[Op], later: Sequence[_Step]) -> None:
        graph, inputs = self.graph, [self.last] if self.last else []
        if op.min_inputs > 1 and self.last:
            inputs.insert(0, self._other_input(self.last, op))
        defaults = op.starting_params(graph.types(inputs))
        if inputs and "fps" in op.model_fields:  # an encoder shares its bits out by its source's rate
            defaults["fps"] = graph.entries[self._ancestors(inputs[0])[-1]].get("fps")
        if not op.is_modelled:  # a made-up time would give a confident verdict
            defaults = {"passes_on": bool(later and not step.keys.keys() & {"outputs", "picture"}) or None}
        elif defaults.keys() >= {"width", "height"} and (size := self._size_asked(step, later)):
            defaults |= {"width": size[0], "height": size[1]}
        name = step.word.lower() if step.word.lower() in _OTHER_WORDS else op.keyword
        self.last = graph.add(name, op.keyword, inputs, **defaults | step.keys)

    def _ancestors(self, stage: str) -> list[str]:
        """The stage, its first input, and so on back to a source."""
        names = [stage]
        while inputs := self.graph.entries[names[-1]].get("inputs"):
            names.append(inputs if isinstance(inputs, str) else inputs[0])
        return names

    def _other_input(self, stage: str, op: type[Op]) -> str:
        """Boxes go with the earliest picture that led to them, and any other tensor with itself."""
        if self.graph.picture(stage):
            return stage
        picture = next(filter(self.graph.picture, reversed(self._ancestors(stage))), None)
        if picture is None or self.graph.outputs[stage][0].format != "boxes":
            return stage
        return self.graph.without_yuv(picture) if op.group == "Preprocessing" else picture

    def _append_model(self, step: _Step, later: Sequence[_Step]) -> None:
        graph, keys = self.graph, _network_of(step, later, self._is_cropped())
        assert self.last
        own_size: dict[str, Any] = {side: keys.pop(side) for side in ("width", "height") if side in keys}
        picture = graph.picture(self.last)
        size = self._input_size(keys)
        if (
            size
            and not picture
            and graph.outputs[self.last][0].framing
            and graph.entries[self.last]["op"] in _FINDS
        ):
            raise InputError("It needs a picture.", "Put a crop before it.")
        if picture and picture.framing and "onnx" not in keys:
            is_sized = picture.framing.is_in_crop or picture.framing.scale_x != 1 or picture.framing.top
            size = None if is_sized else size
        fed = self._resized(self.last, own_size) if own_size else graph.fed_to_model(self.last, size)
        is_guess = not step.keys.keys() & _NETWORK_KEYS
        if is_guess and not picture:
            keys = Model.starting_params(graph.types([fed])) | step.keys
        self.last = graph.add("model" if "onnx" in keys else step.word.lower(), "model", [fed], **keys)
        if is_guess:
            taken = keys.get("preset") or f"one of {keys['gmacs']} GMACs"
            graph.guess(self.last, f"No network is named, so it is taken as {taken}.")

    def _resized(self, stage: str, sides: dict[str, Any]) -> str:
        """The input of a network that was given a size, which may not be passed over."""
        if len(sides) < 2:
            raise InputError(f"It has only a {next(iter(sides))}.", "Give both sides, as in 320x320.")
        fed = self.graph.fed_to_model(stage, size := (sides["width"], sides["height"]))
        if not (picture := self.graph.picture(fed)) or picture.picture_size != size:
            raise InputError("What reaches it cannot be brought to this size.", "Put a resize earlier.")
        return fed

    def _is_cropped(self) -> bool:
        return bool(self.last and self.graph.outputs[self.last][0].rate.most > 1)

    def _size_asked(self, step: _Step, later: Sequence[_Step]) -> Size | None:
        """That of the next network's input."""
        for place, each in enumerate(later):
            if each.op and each.op.role == "model":
                is_cropped = step.op is not None and step.op.min_inputs > 1
                return self._input_size(_network_of(each, later[place + 1 :], is_cropped))
        return None

    def _input_size(self, keys: dict[str, Any]) -> Size | None:
        shape: tuple[int, ...] = ()
        with suppress(InputError):  # the model's own stage says what is wrong
            model = Model.read({key: keys[key] for key in ("preset", "onnx", "dims") if key in keys})
            if network := model.with_files(self.graph.files).network:
                shape = network.inputs[0].shape if network.inputs else ()
            elif model.preset:
                shape = PRESETS[model.preset].input_shape
        if len(shape) < 3:
            return None
        return (shape[-1], shape[-2]) if looks_channels_first(shape) else (shape[-2], shape[-3])


def _network_of(step: _Step, later: Sequence[_Step], is_cropped: bool) -> dict[str, Any]:
    """A model's keys. One that is not named is a classifier where the words around it say so."""
    if step.keys.keys() & _NETWORK_KEYS:
        return dict(step.keys)
    following = later[0].op.keyword if later and later[0].op else ""
    classifies = step.word.lower().startswith("classif") or following == "top_k"
    classifies = classifies or (is_cropped and following != "box_decode")
    return {"preset": "resnet50" if classifies else "yolov8n"} | step.keys
