"""A calibration as tables of text, for the terminal and the page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from neatviz.base.units import aligned, counted, format_ms

if TYPE_CHECKING:
    from neatviz.analysis.calibration.calibrating import Calibration, StepResult

Table = Sequence[tuple[str, ...]]  # its first row holds the headings
PART_WORDS = {"busy": "busy", "wait": "wait", "total": "busy and wait"}
_MOST_ROWS = 200


def difference(result: "StepResult") -> str:
    return f"{result.measured_ms / result.modelled_ms - 1:+.0%}" if result.modelled_ms else ""


def summary(calibration: "Calibration") -> str:
    results = calibration.results
    worst = max(results, key=lambda each: abs(each.measured_ms - each.modelled_ms))
    steps, figures = len({each.step.id for each in results}), len(calibration.corrections)
    return (
        f"The times of {counted(steps, 'step')} set {counted(figures, 'number')}. The model was farthest out on "
        f"'{worst.step.id}': {format_ms(worst.measured_ms)} measured, against {format_ms(worst.modelled_ms)}."
    )


def steps_table(calibration: "Calibration") -> Table:
    headings = ("Step", "Runs on", "Time", "Modelled", "Measured", "Difference", "With the new numbers")
    return [headings] + [
        (
            *(each.step.id, each.step.resource, PART_WORDS[each.part]),
            *(format_ms(each.modelled_ms), format_ms(each.measured_ms), difference(each)),
            format_ms(each.calibrated_ms),
        )
        for each in calibration.results
    ]


def figures_table(calibration: "Calibration") -> Table:
    return [("Number", "Was", "Now", "Set")] + [
        (
            each.path,
            f"{each.before:,.6g}",
            f"{each.after:,.6g}",
            "alone" if each.is_settled else "with others",
        )
        for each in calibration.corrections
    ]


def unused_table(calibration: "Calibration") -> Table:
    """Empty if every row was used."""
    rows: list[tuple[str, str]] = list(calibration.unused[:_MOST_ROWS])
    if further := len(calibration.unused) - len(rows):
        rows.append((f"and {further:,} more", ""))
    return [("Row not used", "Why"), *rows] if rows else []


def calibration_text(calibration: "Calibration") -> str:
    tables = (steps_table(calibration), figures_table(calibration), unused_table(calibration))
    parts = [summary(calibration), *("\n".join(aligned(table)) for table in tables)]
    return "\n\n".join(filter(None, [*parts, "\n".join(calibration.remarks)]))
