"""YAML 1.2 (and so JSON) to plain data with line numbers."""

import math
import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from neatviz.base.errors import InputError
from neatviz.base.files import check_size
from neatviz.base.limits import MAX_NESTING, MAX_TEXT_BYTES, MAX_VALUES
from neatviz.base.origin import Doubt, KeyPath

_TAG = "tag:yaml.org,2002:"
_TOO_DEEP = f"The text is nested more than {MAX_NESTING} levels deep."
# What comes along with text copied from a web page.
_PASTED = (
    (r"^```", "it is inside a Markdown fence", "Remove the lines of backticks."),
    (r"^[ \t]*(//|/\*)", "there is a comment in JavaScript's style", "Remove it, or start it with '#'."),
    (r"(^ *|:)\xa0", "there is a no-break space where a space is needed", "Replace them all with spaces."),
)
_NULL_KEY = re.compile(r"""(?:^|[{,])[ \t]*["']?(null|Null|NULL|~)["']? *:""", re.MULTILINE)
_DIGITS = re.compile(r"[-+]?\d+")
_COMMENT_LIKE_TEXT = re.compile(r" +(#\d\S*)")


class Spelt:
    """A number that keeps its spelling, for where text was meant: a class named 007 is not named 7."""

    spelling: str

    def __str__(self) -> str:
        return self.spelling


class _SpeltInt(Spelt, int): ...


class _SpeltFloat(Spelt, float): ...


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
    text: str, is_text: Callable[[KeyPath], bool] = lambda path: False, doubts: list[Doubt] | None = None
) -> tuple[Any, dict[KeyPath, int]]:
    """The data, and each key's line. Keys, and values where `is_text`, stay as typed: `01` is not 1.

    What may have been misread is added to `doubts`.
    """
    root = compose(text)
    if root is not None and _expanded_size(root, {}) > MAX_VALUES:
        raise InputError(f"The text expands to more than {MAX_VALUES:,} values.", "Use fewer aliases.")
    reader = _Reader(text, is_text, [] if doubts is None else doubts)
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
    def __init__(self, text: str, is_text: Callable[[KeyPath], bool], doubts: list[Doubt]) -> None:
        self.text, self.is_text, self.doubts = text, is_text, doubts
        self.lines: dict[KeyPath, int] = {}
        self.scalars = YAML(typ="safe", pure=True).constructor

    @cached_property
    def null_names(self) -> set[str]:
        """Where something is named null, `inputs: null` means it. In JSON, a name is always in quotes."""
        return set() if re.match(r'\s*\{\s*"', self.text) else set(_NULL_KEY.findall(self.text))

    def read(self, node: Node, path: KeyPath, depth: int = 0) -> Any:
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP, "Check for an alias inside its own anchor.", line=_line(node))
        if isinstance(node, MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, SequenceNode):
            return self._sequence(node, path, depth + 1)
        return self._scalar(node, path)

    def _sequence(self, node: SequenceNode, path: KeyPath, depth: int) -> list[Any]:
        self.lines.update({(*path, str(index)): _line(item) for index, item in enumerate(node.value)})
        items = [self.read(item, (*path, str(index)), depth) for index, item in enumerate(node.value)]
        if node.flow_style and not self.is_text(path):
            self._check_commas(node, path, items)
        return items

    def _check_commas(self, node: SequenceNode, path: KeyPath, items: list[Any]) -> None:
        """A comma inside a number makes two of it. [2,048] can mean nothing else, but [1,280, 720] can."""
        pairs = list(pairwise(node.value))
        joined = [
            (left.value, right.value)
            for left, right in pairs
            if self.text[left.end_mark.index : right.start_mark.index] == ","
            and all(each.tag == _TAG + "int" and _DIGITS.fullmatch(each.value) for each in (left, right))
        ]
        fix = "Write a number with no commas, as in 2048 or 0.05, and put a space between two numbers."
        for left, right in joined:
            if right.startswith("0") and len(right) > 1:
                problem = f"'{left[:20]},{right[:20]}' would be read as two numbers."
                raise InputError(problem, fix, line=_line(node))
        is_spaced = any(
            self.text[left.end_mark.index : right.start_mark.index] == ", " for left, right in pairs
        )
        if joined and is_spaced:
            self._doubt(node, path, items, f"'{joined[0][0]},{joined[0][1]}' is read as two numbers. {fix}")

    def _doubt(self, node: Node, path: KeyPath, value: Any, text: str) -> None:
        self.doubts.append(Doubt(path, value, f"Line {_line(node)}: {text}"))

    def _check_comment(self, key: Node, node: Node, path: KeyPath, value: Any) -> None:
        """In `label: Camera #2`, the number is a comment."""
        if isinstance(node, ScalarNode) and not node.style and self.is_text(path):
            end = node.end_mark.index if node.value else key.end_mark.index + 1
            if found := _COMMENT_LIKE_TEXT.match(self.text, end):
                self._doubt(
                    key, path, value, f"'{found[1][:20]}' is read as a comment. Quote text that holds it."
                )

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
            self._check_comment(key_node, value_node, (*path, key), own[key])
        return merged | own

    def _scalar(self, node: Node, path: KeyPath) -> Any:
        kind = str(node.tag).removeprefix(_TAG)
        if kind == "null":
            return _text(node) if node.value in self.null_names and self.is_text(path) else None
        if kind not in ("str", "timestamp", "value", "merge", "int", "float", "bool"):
            fix = "Remove it, or quote text that starts with '!'."
            raise InputError(f"The tag '{node.tag}' is not supported.", fix, line=_line(node))
        if kind not in ("int", "float", "bool") or self.is_text(path):
            return _text(node)
        try:
            value = getattr(self.scalars, f"construct_yaml_{kind}")(node)
            if kind == "bool" or str(value) == node.value:
                return value
        except (ValueError, KeyError, IndexError):
            raise InputError(f"'{node.value[:40]}' is not a valid {kind}.", line=_line(node)) from None
        if kind == "float" and math.isnan(value):
            return math.nan  # always the same object, so that two documents that hold it are equal
        spelt = (_SpeltInt if kind == "int" else _SpeltFloat)(value)
        spelt.spelling = node.value
        return spelt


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
