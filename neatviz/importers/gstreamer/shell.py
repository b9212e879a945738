"""From what people paste to the description that GStreamer's own parser would be given.

That undoes prompts, options, comments, quotes, continuations and the variables that the text itself sets. A space
or a `!` that was quoted comes out after a backslash, so the parser's own form passes through with its meaning.
Each character remembers its place in the user's text, which is why shlex cannot do this.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_LINE_CHARACTERS
from neatviz.importers.growing import blanked, error_at, plain_text

_COMMAND = re.compile(r"gst-launch(?:-[\d.]*\d)?(?:\.exe)?[\"']?(?![\w/.-])", re.IGNORECASE)
_COMMENT = re.compile(r"(?<!\S)#.*|^[ \t]*```.*", re.MULTILINE)
_CONTINUATION = r"[\\^`][ \t]*(?:\n(?:> )?|\Z)"  # of sh, cmd and PowerShell, and the prompt that follows
_GAP = re.compile(rf"(?:[^\S\n]|{_CONTINUATION}|\\[ \t]|```\w*|\#.*\\[ \t]*\n|\#.*)*")
_PIECE = re.compile(
    rf"""(?P<joined>\\\n) | (?P<end>{_CONTINUATION}|\s|\Z)
    | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*)" | (?P<unclosed>["'])
    | \\(?P<escaped>[^\w\s]|[ \t]) | (?P<bare>\$\([^()\n]{{0,200}}\)|\$\{{[^{{}}\s]{{1,200}}\}}|\$\w+
    | <[^<>!\n]{{1,80}}> | .)""",
    re.VERBOSE | re.DOTALL,
)
_IN_DOUBLE_QUOTES = re.compile(r"\\\n|\\[\"\\$`]|\$\{[^{}\s]{1,200}\}|\$\w+|.", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)(?::?[-=]([^}]*))?\}?")
_ASSIGNMENT = re.compile(r"^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)=(?=\S)", re.MULTILINE)
_BEFORE_A_BARE_LINE = re.compile(r"[$%>]|sudo|export|[A-Z][A-Z_\d]*=.*", re.DOTALL)
_OPTION = re.compile(r"[-–—]{1,2}[A-Za-z]")
_OPTION_WITH_VALUE = re.compile(r"-X|--exclude|--gst-debug(-level|-color-mode)?|--gst-plugin-(path|load)")
_OPERATOR = re.compile(r"[|&;]|\d?>")
_KEY = re.compile(r"[\w:-]+\s*=")
_GOES_ON = re.compile(r"\s*+(?:\#.*\s*)*+(?!export|echo|.*gst-launch)(?:[^\n#]*!|[a-z][\w:-]*(?: +[\w-]+)?=)")


class _Character(NamedTuple):
    text: str
    position: int
    is_quoted: bool = False


_Word = list[_Character]


@dataclass
class Description:
    typed: str
    text: str = ""
    positions: list[int] = field(default_factory=list)  # in `typed`, of each character of `text`
    unread: int | None = None  # where further lines begin, after the command has ended

    def error(self, index: int, problem: str, fix: str = "") -> InputError:
        position = self.positions[min(index, len(self.positions) - 1)] if self.positions else 0
        return error_at(self.typed, position, problem, fix)


def read_description(typed: str) -> Description:
    text = plain_text(typed)
    code = blanked(_COMMENT, text)
    command = _COMMAND.search(code)
    shell = _Shell(text, is_command=bool(command))
    for assignment in _ASSIGNMENT.finditer(code, 0, command.start() if command else 0):
        if assignment.start() >= shell.position:
            shell.position = assignment.end()
            shell.variables[assignment[1]] = _spelt(shell.word())
    shell.position = command.end() if command else 0
    description, characters = Description(typed), []
    for word in _without_options(shell.words()):
        for each in (*word, _Character(" ", word[-1].position)):
            is_protected = each.is_quoted and (each.text.isspace() or each.text == "!")
            characters += [each._replace(text="\\"), each] if is_protected else [each]
    description.text, description.positions = _spelt(characters), [each.position for each in characters]
    rest = re.compile(r"\n\s*(?=\S)").search(code.rstrip(), shell.position)
    description.unread = rest.end() if rest else None
    return description


def _spelt(word: _Word) -> str:
    return "".join(each.text for each in word)


def _without_options(words: Iterator[_Word]) -> Iterator[_Word]:
    before = ""
    for word in words:
        text = _spelt(word)
        if not before and _BEFORE_A_BARE_LINE.fullmatch(text):
            continue
        if _OPTION.match(text) and not before.endswith("="):
            if _OPTION_WITH_VALUE.fullmatch(text):
                next(words, None)
            continue
        before = text
        yield word


@dataclass
class _Shell:
    text: str
    is_command: bool  # it follows gst-launch, so a shell would have read it
    position: int = 0
    variables: dict[str, str] = field(default_factory=dict)  # never the environment's
    filled_in: int = 0

    def words(self) -> Iterator[_Word]:
        last = ""
        while self._next_word_is_ours(last):
            word = self.word()
            ends = bool(word) and word[-1].text == ";" and not word[-1].is_quoted and self._is_at_line_end()
            if word := word[:-1] if ends else word:
                yield word if last.endswith("=") else self._unwrapped(word)
                last = _spelt(word)
            if ends:
                return

    def _is_at_line_end(self) -> bool:
        return self.text[self.position : self.position + 1] in ("", "\n")

    def _next_word_is_ours(self, last: str) -> bool:
        """Pasting often loses continuations, so the command goes on wherever the next line looks as if it does."""
        goes_on = not self.is_command or not last or last.rstrip().endswith(("!", ","))
        while (gap := _GAP.match(self.text, self.position)) and gap.end() < len(self.text):
            self.position = gap.end()
            if self.text[self.position] != "\n":
                return not (last and _OPERATOR.match(self.text, self.position) and self.is_command)
            if not (goes_on := goes_on or bool(_GOES_ON.match(self.text, self.position))):
                return False
            self.position += 1
        self.position = len(self.text)
        return False

    def _unwrapped(self, word: _Word) -> _Word:
        """A whole pipeline in quotes, as in a program or a variable, is read as if it had none."""
        text = _spelt(word)
        if not word[0].is_quoted or _KEY.match(text) or not re.search(r"!|^[\w-]+\s", text):
            return word
        return [each._replace(is_quoted=False) for each in word]

    def word(self) -> _Word:
        word: _Word = []
        while (piece := _PIECE.match(self.text, self.position)) and piece.lastgroup != "end":
            kind, start = piece.lastgroup or "", self.position
            self.position = piece.end()
            if piece[0][0] == "'" and not self.is_command and word and word[-1].text.isalnum():
                self.position = start + 1  # to the parser an apostrophe is a letter
                word.append(_Character("'", start))
            elif kind == "unclosed":
                raise error_at(
                    self.text, start, "This quote is never closed.", f"Add the closing {piece[0]}."
                )
            elif kind in ("single", "double") and not piece[kind]:
                word += [_Character('"', start)] * 2 * _spelt(word[-1:]).endswith("=")
            elif kind == "double":
                word += self._in_double_quotes(piece)
            elif kind == "bare":
                word += self._filled(piece[0], start, is_quoted=False)
            elif kind != "joined":
                word += (_Character(each, at, True) for at, each in enumerate(piece[kind], piece.start(kind)))
        return word

    def _in_double_quotes(self, piece: re.Match[str]) -> Iterator[_Character]:
        for part in _IN_DOUBLE_QUOTES.finditer(self.text, *piece.span("double")):
            if part[0] == "\\\n":
                continue
            is_escape = len(part[0]) == 2 and part[0][0] == "\\"
            yield from self._filled(part[0][is_escape:], part.start(), is_quoted=True)

    def _filled(self, text: str, position: int, *, is_quoted: bool) -> _Word:
        """A variable with no value, or a <placeholder>, stays as it was typed, and as one word."""
        variable = _VARIABLE.fullmatch(text)
        value = self.variables.get(variable[1], variable[2]) if variable else None
        self.filled_in += len(value or "")
        if self.filled_in > MAX_LINE_CHARACTERS:
            problem = (
                f"The variables come to more than {MAX_LINE_CHARACTERS:,} characters, which is the limit."
            )
            raise error_at(self.text, position, problem)
        is_quoted = is_quoted or (value is None and len(text) > 1)
        return [_Character(each, position, is_quoted) for each in (text if value is None else value)]
