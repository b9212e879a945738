"""Joins JavaScript modules into one text, so that there is no build step and no second request."""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[\w./]+)";\n', re.MULTILINE)


@cache
def joined_script(entry: Path) -> str:
    """The entry and all that it imports, as one module. Top-level names must differ between its files."""
    texts: dict[Path, str] = {}
    imports: dict[Path, list[Path]] = {}
    unread = [entry.resolve()]
    while unread:
        file = unread.pop()
        if file not in texts:
            texts[file] = file.read_text(encoding="utf-8")
            imports[file] = [(file.parent / name).resolve() for name in _IMPORT.findall(texts[file])]
            unread += imports[file]
    return "\n".join(_IMPORT.sub("", texts[file]) for file in TopologicalSorter(imports).static_order())
