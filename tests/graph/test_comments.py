"""Edits on commented files: the text says what the graph does, and each comment stays beside its own thing."""

import random
import re
from dataclasses import replace

import pytest

from neatviz.base.errors import InputError
from neatviz.graph import edits
from neatviz.graph.document import parse_graph
from neatviz.graph.text import graph_text
from tests.fuzz.damage import seeds

EYES = """\
stages:
  left: {op: camera}
  right: {op: camera}  # spare
  both:
    op: task
    inputs:
      - left    # left eye
      # keep this order
      - right   # right eye
    every: 2  # saves power
    time_ms:  # measured
      A65: 2  # warm
  last: {op: tap, inputs: both}  # for debugging
"""
ANCHORED = """\
stages:
  a: &cam {op: camera, fps: 5}  # mine
  b: *cam  # the same
  c:
    <<: *cam  # nearly
    width: 64  # small
"""


def test_renaming_changes_the_name_alone():
    text = graph_text(edits.rename_stage(parse_graph(EYES), "left", "port"))
    assert text == EYES.replace("left:", "port:").replace("- left", "- port")


@pytest.mark.parametrize("name", ["new", "last"])
def test_a_deleted_stages_comment_does_not_return_on_a_new_one(name):
    graph = edits.add_stage(edits.remove_stages(parse_graph(EYES), ["last"]), name, {"op": "camera"})
    assert graph_text(graph) == EYES.partition("  last")[0] + f"  {name}: {{op: camera}}\n"


@pytest.mark.parametrize(
    ("changes", "old", "new"),
    [
        ({"inputs": "right"}, "      - left    # left eye\n", ""),
        ({"inputs": ["left", "right", "left"]}, "right eye\n", "right eye\n      - left\n"),
        (
            {"inputs": ["right", "left"]},
            "left    # left eye\n      # keep this order\n      - right   # right eye",
            "right   # right eye\n      # keep this order\n      - left    # left eye",
        ),
        ({"every": 1}, "every: 2", "every: 1"),
        ({"time_ms": 3}, ":  # measured\n      A65: 2  # warm", ": 3.0  # measured"),
    ],
)
def test_a_change_to_a_stage_keeps_the_comments_of_what_stays(changes, old, new):
    assert graph_text(edits.update_stage(parse_graph(EYES), "both", changes)) == EYES.replace(old, new)


def test_of_two_edges_from_one_stage_the_chosen_one_loses_its_comment():
    text = EYES.replace("- right", "- left")
    assert graph_text(edits.disconnect(parse_graph(text), "both", 0)) == re.sub(".*left eye\n", "", text)


def test_a_new_input_does_not_take_the_comment_after_the_bracket():
    text = "stages:\n  a: {op: tap}\n  b:\n    op: task\n    inputs: [a,  # one\n      a]  # two\n"
    expected = text.replace("a]  # two", "a,  # two\n      a]")
    assert graph_text(edits.connect(parse_graph(text), "a", "b")) == expected


def test_a_stage_can_follow_one_that_has_just_lost_its_last_line():
    graph = edits.update_stage(parse_graph(ANCHORED + "layout: {}\n"), "c", {"width": None})
    expected = ANCHORED.replace("    width: 64  # small", "  d: {op: tap}") + "layout: {}\n"
    assert graph_text(edits.add_stage(graph, "d", {"op": "tap"})) == expected


def test_a_new_setting_comes_without_its_neighbours_defaults():
    assert graph_text(edits.set_value(parse_graph(EYES), "run.streams", 3)) == EYES + "run: {streams: 3}\n"


def test_editing_an_anchor_leaves_the_others_as_they_were():
    assert graph_text(edits.update_stage(parse_graph(ANCHORED), "a", {"fps": 9})) == (
        ANCHORED.replace("fps: 5", "fps: 9").replace("b: *cam", "b: {op: camera, fps: 5}") + "    fps: 5\n"
    )


def test_deleting_an_anchor_writes_its_values_where_they_were_used():
    assert graph_text(edits.remove_stages(parse_graph(ANCHORED), ["a"])) == (
        "stages:\n  b: {op: camera, fps: 5}  # the same\n"
        "  c:\n    # nearly\n    op: camera\n    fps: 5\n    width: 64  # small\n"
    )


def test_a_value_that_its_alias_could_not_hold_is_still_changed_in_place():
    text = "run: {fps: &n 2}  # slow\nstages:\n  a: &a {op: tap, every: *n}  # half\n"
    expected = text.replace("&n 2", "0.5").replace("*n", "2")
    assert graph_text(edits.set_value(parse_graph(text), "run.fps", 0.5)) == expected


def test_a_copy_keeps_what_was_set_aside():
    graph = parse_graph("stages: {a: {op: tap}}\nset_aside: {a: {pin: GPU}}")
    assert edits.duplicate_stages(graph, ["a"]).set_aside == {"a": {"pin": "GPU"}, "a_2": {"pin": "GPU"}}


class CommentedFile:
    """A random file, and what each of its comments is beside: a path, which ends in an index for an input."""

    def __init__(self, rng):
        self.rng, self.beside, self.above, self.anchors = rng, {}, {}, []
        lines = [f"name: 'no # comment'{self.comment('name')}"]
        lines += self.mapping("", "run", {"streams": "2", "fps": "30"}, ("run",))
        if rng.random() < 0.5:
            lines += [f"platform:{self.comment('platform')}", "  extends: modalix", "  links:"]
            lines += [f"  - name: bus{self.comment('platform', 'name')}", "    gb_per_s: 1"]
        names = [f"s{number}" for number in range(rng.randint(2, 5))]
        lines.append(f"stages:{self.comment('stages')}")
        for count, name in enumerate(names):
            lines += self.heading("  ", "stages") + self.stage(name, names[:count])
        if rng.random() < 0.5:
            lines += self.mapping("", "layout", dict.fromkeys(names, "[1, 2]"), ("layout",))
        lines += self.heading("")
        self.line_end = rng.choice(["\n", "\n", "\r\n"])
        self.text = self.line_end.join(lines) + rng.choice([self.line_end, ""])

    def comment(self, *path, table=None):
        if self.rng.random() < 0.3:
            return ""
        comment = f"# <{len(self.beside) + len(self.above)}> it's [a], {{b}}: *c"
        (self.beside if table is None else table)[comment] = path
        return f"  {comment}"

    def heading(self, indent, *inside):
        return [indent + self.comment(*inside, table=self.above)[2:]] if self.rng.random() < 0.4 else []

    def mapping(self, indent, key, values, path, anchor=""):
        style = self.rng.choice(["block", "block", "flow", "flow on lines"])
        if style == "flow":
            pairs = (f"{k}: [{', '.join(v)}]" if k == "inputs" else f"{k}: {v}" for k, v in values.items())
            return [f"{indent}{key}:{anchor} {{{', '.join(pairs)}}}{self.comment(*path)}"]
        is_block, inner = style == "block", indent + "  "
        lines = [f"{indent}{key}:{anchor}{'' if is_block else ' {'}{self.comment(*path)}"]
        for count, (name, value) in enumerate(values.items(), 1):
            comma = "" if is_block or (count == len(values) and self.rng.random() < 0.5) else ","
            lines += self.heading(inner, *path)
            if name == "inputs":
                lines += self.inputs(inner, value, (*path, name), comma, is_block)
            elif name == "note" and is_block:
                lines += [
                    f"{inner}note: |{self.comment(*path, name)}",
                    f"{inner}    # text",
                    f"{inner}    more",
                ]
            else:
                own = path if name == "<<" else (*path, name)
                lines.append(f"{inner}{name}: {value}{comma}{self.comment(*own)}")
        return lines if is_block else [*lines, f"{inner}}}"]

    def inputs(self, indent, names, path, comma, is_block):
        style = self.rng.choice(["flow", "flow on lines", *["block", "block"] * is_block])
        if style == "flow":
            return [f"{indent}inputs: [{', '.join(names)}]{comma}{self.comment(*path)}"]
        lines = [f"{indent}inputs:{'' if style == 'block' else ' ['}{self.comment(*path)}"]
        dash = self.rng.choice(["- ", "  - "]) if style == "block" else "  "
        for index, name in enumerate(names):
            sign = "," if style != "block" and index < len(names) - 1 else ""
            lines += [*self.heading(indent, *path), f"{indent}{dash}{name}{sign}{self.comment(*path, index)}"]
        return lines if style == "block" else [*lines, f"{indent}]{comma}"]

    def stage(self, name, earlier):
        rng, path = self.rng, ("stages", name)
        if self.anchors and rng.random() < 0.25:
            return [f"  {name}: *{rng.choice(self.anchors)}{self.comment(*path)}"]
        values = (
            {"<<": f"*{rng.choice(self.anchors)}"} if self.anchors and rng.random() < 0.5 else {"op": "task"}
        )
        optional = {"label": '"a # b"', "note": "plain", "time_ms": "{A65: 1}", "shape": "[4, 4]"}
        values |= rng.sample(sorted(optional.items()), rng.randint(0, 3))
        if earlier and rng.random() < 0.8:
            values["inputs"] = rng.choices(earlier, k=rng.randint(1, 3))
        anchor = f" &{name}_" if rng.random() < 0.4 else ""
        self.anchors += [f"{name}_"] if anchor else []
        return self.mapping("  ", name, dict(rng.sample(list(values.items()), len(values))), path, anchor)

    def move(self, moved):
        """`moved` gives a path's new place, or None where it was deleted."""
        for table in (self.beside, self.above):
            for comment, path in list(table.items()):
                table[comment] = moved(path)
                if table[comment] is None:
                    del table[comment]

    def delete(self, *gone):
        self.move(lambda path: None if path[: len(gone)] == gone else path)

    def keep_inputs(self, stage, kept):
        inputs = ("stages", stage, "inputs")
        places = {(*inputs, was): (*inputs, now) for now, was in enumerate(kept)}
        self.move(lambda path: places.get(path) if path[:-1] == inputs else path)
        if not kept:
            self.delete(*inputs)

    def edit(self, graph):
        rng = self.rng
        fresh = edits.unused_name(graph.stages, rng.choice(["s0", "s1", "7", "日本 #1", "null"]))
        if not graph.stages:
            return edits.add_stage(graph, fresh, {"op": "task"})
        name, other = rng.choice(list(graph.stages)), rng.choice(list(graph.stages))
        count = len(graph.stages[name].inputs)
        index = rng.randrange(count or 1)
        match rng.randrange(11):
            case 0:
                return edits.add_stage(graph, fresh, {"op": "task", "inputs": name})
            case 1:
                by_stage = (("stages", name), ("layout", name))
                self.move(lambda path: (path[0], fresh, *path[2:]) if path[:2] in by_stage else path)
                return edits.rename_stage(graph, name, fresh)
            case 2:
                for reader, stage in graph.stages.items():
                    self.keep_inputs(reader, [at for at, each in enumerate(stage.inputs) if each != name])
                self.delete("stages", name)
                self.delete("layout", *([name] if graph.layout.keys() - {name} else []))
                return edits.remove_stages(graph, [name])
            case 3:
                self.keep_inputs(name, [at for at in range(count) if at != index])
                return edits.disconnect(graph, name, index)
            case 4:
                return edits.connect(graph, other, name)
            case 5:
                graph = edits.splice(graph, other, name, index)
                self.keep_inputs(other, [])
                return graph
            case 6:
                return edits.duplicate_stages(graph, {name: 0, other: 0})
            case 7:
                settings = [
                    ("run.fps", 9),
                    ("run.frames", 7),
                    ("name", "x"),
                    ("platform.links.0.gb_per_s", 2),
                ]
                return edits.set_value(graph, *rng.choice(settings))
            case 8:
                self.delete("stages", name, key := rng.choice(["label", "note", "time_ms", "shape"]))
                return read_again(edits.update_stage(graph, name, {key: None}))
        graph = edits.move_stages(graph, {other: (rng.randrange(9), 5)}) if rng.random() < 0.3 else graph
        changes = [("label", 'a: "b" # c'), ("note", "x\ny"), ("time_ms", 2), ("time_ms", {"EV74": 3})]
        return edits.update_stage(graph, name, dict([rng.choice([*changes, ("shape", [1, 4, 5])])]))


def read_again(graph):
    return replace(graph, origin=parse_graph(graph_text(graph)).origin)


@pytest.mark.parametrize("seed", seeds(30))
def test_each_comment_stays_with_its_own_thing_through_any_edits(seed):
    file = CommentedFile(random.Random(seed))
    graph, headings = parse_graph(file.text), set(file.above)
    for _ in range(8):
        try:
            graph = file.edit(graph)
        except InputError:  # a cycle, or no edge to splice
            continue
        text = graph_text(graph)
        read = parse_graph(text)
        assert read == graph and list(read.stages) == list(graph.stages)
        assert text.count("\n") == text.count(file.line_end)
        lines = text.splitlines()
        found = [(each, at) for at, line in enumerate(lines, 1) for each in re.findall(r"# <.*?\*c", line)]
        # A heading that its last entry has left may outlive what it was inside.
        found = [(each, at) for each, at in found if each in file.above or each not in headings]
        assert sorted(each for each, _ in found) == sorted(file.beside | file.above), text
        for comment, number in found:
            if comment in file.above:
                assert lines[number - 1].strip() == comment, text
            else:
                assert number in lines_of(read, file.beside[comment]), (comment, text)


def lines_of(graph, path):
    """A comment on a stage's `<<` moves above the lines that take its place."""
    lines = graph.origin.lines
    if path == ("platform", "name"):
        return [lines["platform", "links", "0", "name"]]
    first = lines[tuple(map(str, path))]
    if path[0] == "stages" and len(path) == 2:
        later = [line for own, line in lines.items() if len(own) <= 2 and line > first]
        return range(first, min(later, default=10_000))
    return [first]
