"""What a model's metadata say of it. Ultralytics writes Python literals there, and others write JSON."""

import ast
import json
from collections.abc import Mapping
from typing import Any

from neatviz.graph.tensor import HeadFacts

LABELS_KEY = "names"
WEIGHTLESS_KEY = "neatviz.weightless"  # marks a file whose weights are only placeholders
OUTLINE_KEY = "neatviz.outline_of"  # in an outline, the SHA-256 of the file that it stands for
# Every key that says something of the model. An outline carries only these.
READ_KEYS = (LABELS_KEY, "task", "head", "kpt_shape", "args", "end2end", "imgsz")
MAX_TEXT = 2**21


def parse_labels(text: str) -> tuple[str, ...]:
    """Class names from a JSON list or Ultralytics' `{0: 'person', ...}`. Anything else gives none."""
    names = _literal(text)
    if isinstance(names, dict):
        by_index = {str(index): name for index, name in names.items()}
        names = [by_index.get(str(index)) for index in range(len(by_index))]
    return tuple(map(str, names)) if isinstance(names, list) and None not in names else ()


def head_facts(metadata: Mapping[str, str]) -> HeadFacts:
    arguments = _literal(metadata.get("args", ""))
    has_nms = isinstance(arguments, dict) and arguments.get("nms") is True
    end_to_end = {"true": True, "false": False}.get(metadata.get("end2end", "").strip().lower())
    return HeadFacts(
        task=metadata.get("task", "").strip().lower() or None,
        head=metadata.get("head", "").strip() or None,
        key_points=_two_sizes(metadata.get("kpt_shape", "")),
        is_final=has_nms or end_to_end,
    )


def exported_size(metadata: Mapping[str, str]) -> tuple[int, int] | None:
    """The height and width that a model with dynamic sizes was exported at."""
    return _two_sizes(metadata.get("imgsz", ""))


def _two_sizes(text: str) -> tuple[int, int] | None:
    match _literal(text):
        case [int(first), int(second)] if first > 0 and second > 0:
            return first, second
    return None


def _literal(text: str) -> Any:
    if len(text) > MAX_TEXT:
        return None
    try:
        return json.loads(text) if text.lstrip().startswith("[") else ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, OverflowError, RecursionError, MemoryError):
        return None
