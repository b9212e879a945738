"""Collects the server's garbage by the clock.

Streamlit's way, a full collection after each run of the page, is turned off in `config.toml`. Each walks every
session's objects, so with a hundred sessions it would take nine tenths of the server's time.
"""

import gc
import threading
import time
from functools import cache

_INTERVAL_S = 20


@cache
def start_collecting() -> None:
    """Call it once a page is drawn. What is loaded by then, mostly libraries, is never walked again."""
    gc.collect()
    gc.freeze()
    threading.Thread(target=_collect_for_ever, name="garbage", daemon=True).start()


def _collect_for_ever() -> None:
    # Python's own rule counts objects and not bytes, so it would keep an ended session's models for long.
    while True:
        time.sleep(_INTERVAL_S)
        gc.collect()
