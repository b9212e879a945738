"""Seeded damage to text, values and bytes, and the rule that each input ends in a result or a NeatvizError.

NEATVIZ_FUZZ is how many inputs of each kind to try, and NEATVIZ_SEED is the first one's seed.
"""

import copy
import faulthandler
import json
import os
import random
import re
import signal
import time
from contextlib import contextmanager

import neatviz

HANG_S = 30  # of CPU time, which other programs do not stretch
PIECES = [*"{}[]:,#&*!|>'\"-?%\t\n \0\x85é"]
PIECES += ["<<: ", "!!binary ", "&a ", "*a", "1e999", "0x", "---\n", "\\u", "%YAML 1.1\n"]
ODD_VALUES = [0, -1, 1, 2, 3, 0.5, 1e-320, 1e308, 10**30, 2**31, 16384, 10**4, float("nan"), float("inf")]
ODD_VALUES += [None, True, "", "x", "a.b", "\0", "MLA", "cam", "gray", "bf16"]
ODD_VALUES += [[], [0], [1], [[]], [1, 1, 1], {}, {"x": 1}]
ODD_NUMBERS = ["0", "1", "3", "-1", "007", "1.50", "1e3", "1e-320", "1e308", "9" * 30]


def seeds(usual):
    first = int(os.environ.get("NEATVIZ_SEED", "0"))
    return range(first, first + int(os.environ.get("NEATVIZ_FUZZ", usual)))


class Hang(BaseException):
    """No reader catches it."""


def _give_up(_signal, frame):
    raise Hang(f"After {HANG_S} s it was still in {frame.f_code.co_filename}, {frame.f_code.co_qualname}.")


@contextmanager
def no_hang():
    before = signal.signal(signal.SIGPROF, _give_up)
    signal.setitimer(signal.ITIMER_PROF, HANG_S)
    faulthandler.dump_traceback_later(10 * HANG_S, exit=True)  # a loop inside a library hears no signal
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def fuzz(attempt, usual, *arguments):
    """Tries every seed, and raises one of each kind of fault. `pytest -rP` shows what it prints."""
    tried, refused, slowest_s, faults = seeds(usual), 0, 0, {}
    for seed in tried:
        began = time.process_time()
        try:
            with no_hang():
                attempt(random.Random(seed), *arguments)
        except neatviz.NeatvizError as error:
            assert len(error.problem) > 10, f"seed {seed}"
            refused += 1
        except Hang as hang:  # its traceback may have no line, which pytest cannot show
            faults[seed] = TimeoutError(f"NEATVIZ_SEED={seed}: {hang}")
        except Exception as error:
            error.add_note(f"NEATVIZ_SEED={seed} NEATVIZ_FUZZ=1")
            faults.setdefault(repr(error)[:40], error)
        slowest_s = max(slowest_s, time.process_time() - began)
    if faults:
        raise ExceptionGroup(attempt.__name__, list(faults.values()))
    print(f"{attempt.__name__}: {len(tried)} tried, {refused} refused, the slowest in {slowest_s:.1f} s")
    assert tried != range(usual) or refused < len(tried), "the damage leaves nothing to read"


def with_odd_text(rng, text, pieces=PIECES):
    """Half of the time it changes a whole word or number, which gets past the syntax to what lies behind."""
    if rng.random() < 0.5:
        old, other = rng.choices(list(re.finditer(r"\w+", text)), k=2)
        new = rng.choice(
            ODD_NUMBERS if old[0].isdigit() else [other[0], other[0], old[0].upper(), *ODD_NUMBERS[:2]]
        )
        return text[: old.start()] + new + text[old.end() :]
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(text))
        text = (
            text[:at] + rng.choice([*pieces, "", text[at // 2 :][:20]]) + text[at + rng.choice([0, 1, 9]) :]
        )
    return text


def with_odd_values(rng, document, mostly_in="stages"):
    document = copy.deepcopy(document)
    for _ in range(rng.choice([1, 1, 2])):
        container = document
        while True:
            keys = list(container) if isinstance(container, dict) else range(len(container))
            key = mostly_in if mostly_in in keys and rng.random() < 0.7 else rng.choice(keys)
            if not isinstance(container[key], dict | list) or not container[key] or rng.random() < 0.05:
                break
            container = container[key]
        container[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return document


def with_odd_bytes(rng, data):
    data = bytearray(data)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(data))
        match rng.randrange(8):
            case 0:
                del data[at + 1 : at + rng.choice([2, 9, len(data)])]
            case 1:
                data[at:at] = data[rng.randrange(len(data)) :][:20]
            case 2 | 3:
                data[at] = rng.randrange(256)
            case _:
                data[at] ^= 1 << rng.randrange(4)
    return bytes(data)


def one_json(document):
    return json.dumps(document).replace("NaN", ".nan").replace("Infinity", ".inf")
