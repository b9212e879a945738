"""A graph that an importer grows one stage at a time, so that each new stage can be fitted to those before it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, Resolver
from neatviz.base.limits import MAX_STAGES
from neatviz.base.validation import without_nulls
from neatviz.base.yaml_writing import one_line
from neatviz.graph.document import FORMAT_VERSION, WARNING_NOTE, read_stage
from neatviz.graph.edits import unused_name
from neatviz.graph.graph import Graph
from neatviz.graph.tensor import YUV_FORMATS, TensorType
from neatviz.ops.typecheck import inferred_outputs, read_op

Size = tuple[int, int]  # width and height
# What word processors and web pages put in. Each stands for one character, so that columns hold.
_PLAIN = str.maketrans("“”„‘’\u00a0\u200b\ufeff", '"""\'\'   ')  # noqa: RUF001
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def error_at(text: str, position: int, problem: str, fix: str = "") -> InputError:
    """An error that points at a character of the user's text."""
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return InputError(problem, fix, line=line, column=column)


def blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces for each match, so that its columns hold."""
    return pattern.sub(lambda found: " " * len(found[0]), text)


def plain_text(pasted: str) -> str:
    """With straight quotes, ordinary spaces and no colour codes from a terminal."""
    return blanked(_COLOUR_CODE, pasted.translate(_PLAIN))


def quoted(text: str) -> str:
    """The user's words in a message."""
    return f"'{text[:60]}{'…' * (len(text) > 60)}'"


class GrowingGraph:
    """Every stage in it has passed its op's checks."""

    def __init__(self, files: Resolver = NamedFiles()) -> None:  # noqa: B008
        self.files = files
        self.entries: dict[str, dict[str, Any]] = {}
        self.outputs: dict[str, list[TensorType]] = {}
        self.guesses: dict[str, list[str]] = {}

    def add(self, /, name: str, op: str, inputs: Sequence[str] = (), **keys: Any) -> str:
        """Gives the stage's name, which is `name` if that is free. Raises InputError if it does not fit."""
        if len(self.entries) >= MAX_STAGES:
            raise InputError(f"It makes more than {MAX_STAGES:,} stages, which is the limit.")
        name = unused_name(self.entries, re.sub(r"[^\w-]+", "_", name).strip("_")[:40] or op)
        entry = {"op": op, "inputs": inputs[0] if len(inputs) == 1 else list(inputs) or None, **keys}
        entry = without_nulls(entry)
        types = self.types(inputs)
        declared = read_op(read_stage(name, entry))
        most = len(types) if declared.max_inputs is None else declared.max_inputs
        if not declared.min_inputs <= len(types) <= most:
            raise InputError(f"The op {op} cannot take {len(types)} inputs.")
        declared = declared.with_files(self.files).fitted_to(types)
        self.outputs[name] = list(inferred_outputs(declared, types).values())
        self.entries[name] = entry
        return name

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """An InputError inside takes back the stages that were added there."""
        count = len(self.entries)
        try:
            yield
        except InputError:
            while len(self.entries) > count:
                name, _ = self.entries.popitem()
                del self.outputs[name]
                self.guesses.pop(name, None)
            raise

    def types(self, stages: Sequence[str]) -> list[TensorType]:
        return [own for name in stages for own in self.outputs[name]]

    def picture(self, stage: str | None) -> TensorType | None:
        """The stage's output, if that is one picture."""
        types = self.outputs[stage] if stage else []
        return types[0] if len(types) == 1 and types[0].is_picture else None

    def without_yuv(self, stage: str, **keys: Any) -> str:
        """The stage, or else a new one that turns its picture into rgb."""
        is_yuv = (picture := self.picture(stage)) and picture.format in YUV_FORMATS
        return self.add("rgb", "color_convert", [stage], format="rgb", **keys) if is_yuv else stage

    def fed_to_model(self, stage: str, size: Size | None, **keys: Any) -> str:
        """The last of the stages that turn a picture into a network's input. Anything else is left as it is."""
        picture = self.picture(stage)
        if picture is None or picture.dtype != "uint8":
            return stage
        stage = self.without_yuv(stage, **keys)
        if size and size != picture.picture_size:
            stage = self.add("fit", "resize", [stage], width=size[0], height=size[1], **keys)
        return self.add("norm", "normalize", [stage], **keys)

    def guess(self, stage: str, sentence: str) -> None:
        """It becomes the stage's note, which every plan repeats as a warning."""
        if sentence not in (sentences := self.guesses.setdefault(stage, [])):
            sentences.append(sentence)

    def text(self, typed: str, header: Mapping[str, Any], remarks: Sequence[str] = ()) -> str:
        """The graph file. Its comments hold what was typed, and what was made of it."""
        guesses = {name: " ".join(self.guesses[name]) for name in self.entries if name in self.guesses}
        comments = ["Imported from:", *(f"  {line}" for line in typed.strip("\n").split("\n"))]
        comments += ["Guessed:"] * bool(guesses) + [f"  {name}: {said}" for name, said in guesses.items()]
        lines = [f"# {_printable(comment)}".rstrip() for comment in (*comments, *remarks)]
        top = {"neatviz": FORMAT_VERSION, **header, "platform": Graph.platform}
        lines += [f"{key}: {one_line(value)}" for key, value in top.items() if value]
        lines.append("stages:")
        for name, entry in self.entries.items():
            note = {"note": WARNING_NOTE + guesses[name]} if name in guesses else {}
            lines.append(f"  {one_line(name)}: {one_line(entry | note)}")
        return "\n".join(lines) + "\n"


def _printable(text: str) -> str:
    """YAML ends a comment at more characters than a newline, and refuses others."""
    return "".join(each if each.isprintable() else " " for each in text)
