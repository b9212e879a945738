"""A table of step times, as a spreadsheet saves it: with commas, semicolons or tabs, and either decimal mark."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import cast, get_args

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_TIME_MS
from neatviz.importers.timings.timing import Part, Timing, Timings, Unused, kind_named, plain_form

_STEP_HEADINGS = ("step", "stepid", "id", "stage", "name")
_MS_IN = {"ns": 1e-6, "us": 1e-3, "μs": 1e-3, "ms": 1, "s": 1e3}  # casefold makes the micro sign a mu
_TIME = re.compile(rf"\+?((?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?)\s*({'|'.join(_MS_IN)})?", re.ASCII)
_TIME_HEADING = re.compile(rf"({'|'.join(get_args(Part))})(?:time)?({'|'.join(_MS_IN)})")
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}(?!\d)")
_EXAMPLE = "Its first row should be 'step,busy_ms', followed by rows such as 'net,2.5'."
Row = tuple[int, list[str]]  # its line, and its cells


def read_table(text: str) -> Timings:
    delimiter, (line, headings), rows = _split(text)
    step_column = next(headings.index(name) for name in _STEP_HEADINGS if name in headings)
    columns = _time_columns(headings, line)
    timings = Timings()
    numbers = (cells[at] for _, cells in rows for at, _ in columns.values() if at < len(cells))
    decimal_marks = _decimal_marks(numbers, delimiter)
    for line, cells in rows:
        if any(cells[len(headings) :]):
            fix = 'Put a time with a decimal comma in quotes, as "2,5", or write it as 2.5.'
            raise InputError("This row has more cells than there are headings.", fix, line=line)
        cells += [""] * (len(headings) - len(cells))
        name = cells[step_column].removeprefix("'")  # which keeps a spreadsheet from reading a formula
        processor = cells[headings.index("processor")] if "processor" in headings else ""
        title = f"line {line}, '{name[:80]}'"
        times = {
            part: _milliseconds(cells[column], unit, decimal_marks, line)
            for part, (column, unit) in columns.items()
            if cells[column]
        }
        if "busy" in times:  # a total would count it again
            times.pop("total", None)
        if not (times and name):
            timings.unused.append(Unused(title, "It names no step." if times else "It has no time."))
            continue
        processors = (processor,) if processor else ()
        timings.rows += [
            Timing(title, ms, part, (name,), kind_named(name), processors) for part, ms in times.items()
        ]
    return timings


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]) and not stripped[0].startswith("#"):
                yield reader.line_num, stripped
    except csv.Error as error:
        raise InputError(
            f"The table is damaged: {error}.", "Save it again as CSV.", line=reader.line_num
        ) from None


def _split(text: str) -> tuple[str, Row, list[Row]]:
    """The delimiter is the one that gives a row of headings. Rows above that one, such as a title, are passed over."""
    timeless = None  # a row that names steps and no time: a title such as 'Name,Board 3', or else the fault
    for delimiter in ",;\t":
        rows = _rows(text, delimiter)
        for line, cells in rows:
            headings = list(map(plain_form, cells))
            if len(headings) > 1 and any(name in headings for name in _STEP_HEADINGS):
                if any(map(_TIME_HEADING.fullmatch, headings)):
                    return delimiter, (line, headings), list(rows)
                timeless = timeless or line
    if timeless:
        raise InputError("The table has no column named 'busy_ms'.", _EXAMPLE, line=timeless)
    raise InputError("The table has no column named 'step'.", _EXAMPLE)


def _time_columns(headings: Sequence[str], line: int) -> dict[Part, tuple[int, str]]:
    """Each one's position and unit."""
    columns: dict[Part, tuple[int, str]] = {}
    for position, heading in enumerate(headings):
        if found := _TIME_HEADING.fullmatch(heading):
            if (part := cast(Part, found[1])) in columns:
                raise InputError(f"Two columns give the {part} time.", "Keep one of them.", line=line)
            columns[part] = position, found[2]
    return columns


def _decimal_marks(numbers: Iterable[str], delimiter: str) -> str:
    """Those that are taken so even in a number such as 1,250. Its neighbours tell, or else the delimiter."""
    plain = [number for number in numbers if not _GROUPED.match(number)]
    marks = "".join(mark for mark in ".," if any(mark in number for number in plain))
    return marks or (".," if delimiter == ";" else ".")


def _milliseconds(cell: str, unit: str, decimal_marks: str, line: int) -> float:
    if not (found := _TIME.fullmatch(" ".join(cell.casefold().split()))):
        fix = "Write a number such as 2.5, with no separator of thousands, or leave the cell empty."
        raise InputError(f"'{cell[:40]}' is not a time.", fix, line=line)
    if _GROUPED.fullmatch(number := found[1]) and number[-4] not in decimal_marks:
        fix = f"Write {number[:-4]}{number[-3:]} or {number}0."
        raise InputError(
            f"In '{number}', the '{number[-4]}' could mark thousands or decimals.", fix, line=line
        )
    ms = float(number.replace(",", ".")) * _MS_IN[found[2] or unit]
    if ms > MAX_TIME_MS:
        raise InputError(f"'{cell[:40]}' is more than {MAX_TIME_MS:,.0f} ms, which is the limit.", line=line)
    return ms
