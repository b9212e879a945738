"""A platform's numbers, each with where it comes from: published, fitted, assumed, or given by the user."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any

BASES = ("published", "fitted", "measured", "assumed", "given")


@dataclass(frozen=True)
class PlatformNumber:
    path: str  # dotted, below 'platform'
    value: float
    basis: str
    source: str

    def worse(self, by: float) -> float | None:
        """The number when its time is longer by a share, or None if it has no bearing on time."""
        if (self.path.endswith("_ms") or "background_ms." in self.path) and "setup" not in self.path:
            return self.value * (1 + by)
        if self.path.endswith(("gb_per_s", "_ghz")) or ".runs." in self.path or ".op_speeds." in self.path:
            return self.value / (1 + by)
        return None


def numbers_in(document: Any, path: str = "", *, quoted: bool = False) -> Iterator[tuple[str, float]]:
    """Every number in plain data, with its dotted path. With `quoted`, also text that validates as one."""
    if isinstance(document, Mapping | list):
        for key, value in document.items() if isinstance(document, Mapping) else enumerate(document):
            yield from numbers_in(value, f"{path}.{key}" if path else str(key), quoted=quoted)
    elif isinstance(document, int | float) and not isinstance(document, bool):
        yield path, document
    elif quoted and isinstance(document, str):
        with suppress(ValueError):
            yield path, float(document)


@lru_cache(maxsize=4096)
def _first_match(path: str, patterns: tuple[str, ...]) -> str | None:
    return next((pattern for pattern in patterns if fnmatchcase(path, pattern)), None)


def basis_of(path: str, sources: Mapping[str, str]) -> tuple[str, str]:
    """A number's basis and source, by the first pattern in `sources` that matches its path."""
    pattern = _first_match(path, tuple(sources))
    basis, _, source = ("given: your own number." if pattern is None else sources[pattern]).partition(":")
    if basis.lower() not in BASES:
        basis, source = "given", f"{basis}:{source}".rstrip(":")
    return basis.lower(), source.strip()


def platform_numbers(document: Mapping[str, Any]) -> list[PlatformNumber]:
    return [
        PlatformNumber(path, value, *basis_of(path, document.get("sources", {})))
        for path, value in numbers_in(document)
        if path != "neatviz"
    ]
