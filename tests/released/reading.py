"""Reduces the command line's output to what a release promises. It imports nothing from inside neatviz."""

import io
import json
import re
import runpy
import shlex
from contextlib import chdir, redirect_stdout
from pathlib import Path
from unittest import mock

V1 = Path(__file__).parent / "v1"


def kept(name):
    return json.loads((V1 / name).read_text(encoding="utf-8"))


def command(line, *more):
    """What `neatviz LINE` prints in `v1/`. It runs in this process, since a hundred new ones would be slow."""
    printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    arguments = ["neatviz", *shlex.split(line), *map(str, more)]
    with chdir(V1), redirect_stdout(printed), mock.patch("sys.argv", arguments):
        try:
            runpy.run_module("neatviz", run_name="__main__")
        except SystemExit as end:
            assert not end.code, f"{shlex.join(arguments)} exited with {end.code}"
    printed.seek(0)
    return printed.read()


def flags_in(help_text):
    uncoloured = re.sub(r"\x1b\[[\d;]*m", "", help_text)
    return sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", uncoloured)))


def structure(plan):
    """A line for each step and buffer of a plan's JSON. Times are left out, and so is the order that they set."""
    steps = [
        f"step {step['id']}: {step['op']} of [{' '.join(step['stages'])}] on {step['processor'] or step['link']}, "
        f"reads [{' '.join(step['inputs'])}]"
        for step in plan["steps"]
    ]
    buffers = [
        f"buffer {buffer['id']}: {buffer['shape']} {buffer['dtype']}, {buffer['size_bytes']} B "
        f"in {buffer['memory']}/{buffer['segment']}"
        for buffer in plan["buffers"]
    ]
    return sorted(steps) + sorted(buffers)


def key_paths(value, path=""):
    """Each key with the JSON type that it holds, as `steps[].gpu.grid: number`. A null has no type."""
    if isinstance(value, dict):
        inner = [key_paths(each, f"{path}.{key}".lstrip(".")) for key, each in value.items()]
    elif isinstance(value, list):
        inner = [key_paths(each, f"{path}[]") for each in value]
    else:
        kind = {bool: "boolean", str: "string", int: "number", float: "number"}.get(type(value))
        inner = [{f"{path}: {kind}"}] if kind else []
    return {path}.union(*inner) - {""}


def only_keys_of(old, new):
    """`new` without the keys that `old` lacks, at any depth: it equals `old` if keys were only added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: only_keys_of(old[key], new[key]) for key in old if key in new}
    return new
