"""JSON as an MPK may hold it: limited in size and depth, and with no key given twice."""

import json
from collections import Counter
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import decode_text
from neatviz.base.limits import MAX_VALUES

MAX_JSON_BYTES = 32 * 2**20
MAX_JSON_DEPTH = 64

COMPILE_AGAIN = "Use the file as the compiler wrote it, or compile the model again."


def check_json_size(size_bytes: int) -> None:
    if size_bytes > MAX_JSON_BYTES:
        raise InputError(
            f"It holds more than {MAX_JSON_BYTES >> 20} MiB of JSON, which is the limit.", COMPILE_AGAIN
        )


def read_json(data: bytes, max_values: int = MAX_VALUES) -> Any:
    check_json_size(len(data))
    if sum(map(data.count, (b",", b"[", b"{"))) > max_values:
        raise InputError(f"The JSON has more than {max_values:,} values, which is the limit.", COMPILE_AGAIN)
    too_deep = InputError(
        f"The JSON is nested more than {MAX_JSON_DEPTH} deep, which is the limit.", COMPILE_AGAIN
    )
    text = decode_text(data)
    try:
        document = json.loads(text, object_pairs_hook=_unique_keys, parse_int=_whole_number)
    except json.JSONDecodeError as error:
        found = repr(text[error.pos :][:20].splitlines()[0]) if error.pos < len(text) else "the end"
        cause = f"{error.msg.removesuffix(' at')}, column {error.colno}, at {found}"
        problem = f"The JSON is damaged or cut short ({cause})."
        raise InputError(problem, COMPILE_AGAIN, line=error.lineno) from None
    except RecursionError:
        raise too_deep from None
    if _depth(document) > MAX_JSON_DEPTH:
        raise too_deep
    return document


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"The key {key[:80]!r} is given twice in one JSON object.", "Keep one of them.")
    return mapping


def _whole_number(digits: str) -> int | float:
    """Python refuses to read very long integers. No size is that long, so a float does as well."""
    return int(digits) if len(digits) < 30 else float(digits)


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while containers := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [item for each in containers for item in (each.values() if isinstance(each, dict) else each)]
    return depth
