"""A change to a sample's plan or diagram must be meant. `python -m scripts.make_snapshots` accepts one."""

import pytest

from scripts.make_snapshots import CASES, snapshots


@pytest.mark.parametrize(("sample", "platform"), CASES)
def test_the_plan_and_its_diagram_are_as_stored(sample, platform):
    for path, text in snapshots(sample, platform).items():
        assert text == path.read_text(encoding="utf-8"), path.name
