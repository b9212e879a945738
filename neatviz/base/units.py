"""Sizes and times as people read them. Prefixes are decimal: 1 MB is 1,000,000 bytes."""

from collections.abc import Sequence
from typing import SupportsFloat

NS_PER_MS = 1_000_000
NS_PER_S = 1_000_000_000


def to_ns(milliseconds: float) -> int:
    return round(milliseconds * NS_PER_MS)


def format_number(number: float) -> str:
    """Three significant digits, and never an exponent for a large number."""
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:.3g}"


def format_range(low: float, high: float) -> str:
    """Two significant digits are all that the ends of a range deserve."""
    return " to ".join(format_number(float(f"{end:.2g}")) for end in (low, high))


def _with_prefix(amount: float, units: tuple[str, ...]) -> str:
    for unit in units[:-1]:
        if abs(amount) < 999.5:
            return f"{format_number(amount)} {unit}".strip()
        amount /= 1000
    return f"{format_number(amount)} {units[-1]}"


def format_bytes(size_bytes: float) -> str:
    return _with_prefix(size_bytes, ("B", "kB", "MB", "GB", "TB"))


def format_items(items: SupportsFloat, item_bytes: int) -> str:
    return format_bytes(item_bytes) if items == 1 else f"{float(items):,g} × {format_bytes(item_bytes)}"


def format_count(count: float) -> str:
    return _with_prefix(count, ("", "k", "M", "G", "T"))


def format_ms(milliseconds: float) -> str:
    if 0 < abs(milliseconds) < 0.01:
        return f"{format_number(milliseconds * 1000)} µs"
    return _with_prefix(milliseconds, ("ms", "s"))


def format_fps(fps: float | None) -> str:
    return f"{format_number(fps)} fps" if fps else "no limit"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows of cells as lines of a table."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
