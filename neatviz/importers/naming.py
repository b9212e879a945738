"""Stage names for what other tools named: short enough to type, and the same on every import."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from neatviz.graph.edits import unused_name

RESULT = "result"
_READABLE = re.compile(r"\w[\w-]{0,23}")


def stage_names(originals: Sequence[tuple[str, str]], reserved: Collection[str]) -> list[str]:
    """A name for each (original, role). A short, plain original is kept, and the rest are named by role."""
    taken = set(reserved)
    kept = {}
    for index, (original, _) in enumerate(originals):
        if _READABLE.fullmatch(original) and original not in taken:
            kept[index] = original
            taken.add(original)
    totals = Counter(role for _, role in originals)
    seen: Counter[str] = Counter()
    names = []
    for index, (_, role) in enumerate(originals):
        names.append(
            kept.get(index) or unused_name(taken, f"{role}_{seen[role]}" if totals[role] > 1 else role)
        )
        taken.add(names[-1])
        seen[role] += 1
    return names


def label_for(name: str, original: str) -> str | None:
    return None if name == original else original
