"""YAML 1.2 (and so JSON) to plain data with line numbers, and plain data to one line of YAML."""

import json
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from neatviz.graph.errors import InputError
from neatviz.graph.files import check_size
from neatviz.graph.limits import MAX_NESTING, MAX_TEXT_BYTES, MAX_VALUES

KeyPath = tuple[str, ...]
_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"The text is nested more than {MAX_NESTING} levels deep."
# What comes along with text copied from a web page.
_PASTED = (
    (r"^```", "it is inside a Markdown fence", "Remove the lines of backticks."),
    (r"(^ *|:)\xa0", "there is a no-break space where a space is needed", "Replace them all with spaces."),
)


@lru_cache(maxsize=16)
def compose(text: str) -> Node | None:
    """The text's syntax tree. Callers must not change it."""
    check_size("The text", len(text), MAX_TEXT_BYTES)
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_NESTING
    try:
        root: Node | None = parser.compose(text)
    except MaxDepthExceededError as error:
        raise InputError(_TOO_DEEP, line=error.problem_mark.line + 1) from None
    except MarkedYAMLError as error:
        raise _syntax_error(error, text) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        problem = f"The text holds the control character U+{error.character:04X}."
        raise InputError(problem, "Remove it, and save the file as UTF-8.", line=line) from None
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        raise InputError(f"This is not valid YAML: {error}.") from None
    return root


def _syntax_error(error: MarkedYAMLError, text: str) -> InputError:
    for pattern, cause, mend in _PASTED:
        if found := re.search(pattern, text, re.MULTILINE):
            return InputError(
                f"This is not valid YAML: {cause}.", mend, line=text.count("\n", 0, found.start()) + 1
            )
    mark = error.problem_mark or error.context_mark
    fix = "Check the indentation, brackets and quotes there."
    if error.context_mark and error.context_mark.line != mark.line:
        fix = f"Check the indentation, brackets and quotes from line {error.context_mark.line + 1} on."
    if text[mark.index : mark.index + 1] == "\t":
        fix = "Use spaces in place of the tab."
    if "single document" in (error.context or ""):
        fix = "Keep one document: remove this line of dashes."
    problem = ", ".join(filter(None, [error.context, error.problem]))
    return InputError(f"This is not valid YAML: {problem}.", fix, line=mark.line + 1)


def read_yaml(
    text: str, is_text: Callable[[KeyPath], bool] = lambda path: False
) -> tuple[Any, dict[KeyPath, int]]:
    """The data, and each key's line. Keys, and values where `is_text`, stay as typed: `01` is not 1."""
    root = compose(text)
    if root is not None and _expanded_size(root, {}) > MAX_VALUES:
        raise InputError(f"The text expands to more than {MAX_VALUES:,} values.", "Use fewer aliases.")
    reader = _Reader(text, is_text)
    return (None if root is None else reader.read(root, ())), reader.lines


def _expanded_size(node: Node, sizes: dict[int, int]) -> int:
    """The values that a node stands for, counted without expanding its aliases."""
    if id(node) not in sizes:
        sizes[id(node)] = 1  # ends the count at an alias inside its own anchor, which the reader refuses
        if not isinstance(node, ScalarNode):
            items = [value for _, value in node.value] if isinstance(node, MappingNode) else node.value
            sizes[id(node)] += sum(_expanded_size(item, sizes) for item in items)
    return sizes[id(node)]


class _Reader:
    def __init__(self, text: str, is_text: Callable[[KeyPath], bool]) -> None:
        self.text, self.is_text = text, is_text
        self.lines: dict[KeyPath, int] = {}
        self.scalars = YAML(typ="safe", pure=True).constructor

    def read(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP, "Check for an alias inside its own anchor.", line=_line(node))
        if isinstance(node, MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, SequenceNode):
            self.lines.update({(*path, str(index)): _line(item) for index, item in enumerate(node.value)})
            return [self.read(item, (*path, str(index)), depth + 1) for index, item in enumerate(node.value)]
        return self._scalar(node, path)

    def _mapping(self, node: MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        # Merges come first, so that a key which overrides one keeps its own line.
        for key_node, value_node in sorted(node.value, key=lambda pair: pair[0].tag != _TAG + "merge"):
            if not isinstance(key_node, ScalarNode):
                raise InputError("A key must be plain text.", line=_line(key_node))
            key = _text(key_node).strip()
            is_blank = (
                isinstance(value_node, ScalarNode)
                and value_node.start_mark.index == value_node.end_mark.index
            )
            if (
                node.flow_style
                and is_blank
                and ":" not in self.text[key_node.end_mark.index : value_node.end_mark.index]
            ):
                raise _stray_word(key, _line(key_node))
            if key_node.tag == _TAG + "merge":
                bases = self.read(value_node, path, depth)
                for base in reversed(bases) if isinstance(bases, list) else [bases]:
                    if not isinstance(base, dict):
                        raise InputError("'<<' must be given a mapping.", line=_line(key_node))
                    merged.update(base)
                continue
            if key in own:
                problem = f"The key '{key}' is given twice, first on line {self.lines[(*path, key)]}."
                raise InputError(problem, "Rename or remove one.", line=_line(key_node))
            self.lines[(*path, key)] = _line(key_node)
            own[key] = self.read(value_node, (*path, key), depth)
        return merged | own

    def _scalar(self, node: Node, path: KeyPath) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind == "null":
            return None
        if kind in ("str", "timestamp", "value", "merge") or self.is_text(path):
            return _text(node)
        if kind not in ("int", "float", "bool"):
            raise InputError(f"The tag '{node.tag}' is not supported.", "Remove it.", line=_line(node))
        try:
            return getattr(self.scalars, f"construct_yaml_{kind}")(node)
        except (ValueError, KeyError, IndexError):
            raise InputError(f"'{node.value[:40]}' is not a valid {kind}.", line=_line(node)) from None


def _stray_word(word: str, line: int) -> InputError:
    """YAML reads {width:640} and {width: 1,920} as keys with no value, which would be silently ignored."""
    fix = "Write it as 'key: value'. A list goes in [ ], and text that holds a comma goes in quotes."
    if ":" in word:
        fix = "Put a space after the colon."
    elif word[:1].isdigit():
        fix = "Write numbers with no commas, as in 1920 or 1.5, and put a list in [ ]."
    return InputError(f"'{word[:60]}' stands alone inside {{ }}.", fix, line=line)


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _text(node: Node) -> str:
    text: str = node.value
    # JSON spells an emoji as two escapes, which YAML reads as two halves.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


_PLAIN = re.compile(r"[^\W\d]([\w./()+ -]*[\w.)+])?")
_RESERVED = re.compile(r"true|false|null|_.*", re.IGNORECASE)


def one_line(value: Any) -> str:
    """The value in YAML's flow style."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{one_line(key)}: {one_line(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(one_line, value)) + "]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and not _RESERVED.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=isinstance(value, str) and not value.isprintable())
