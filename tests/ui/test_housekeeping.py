import subprocess
import sys
import tomllib

from tests.components.driving import ROOT

# In a process of its own, since freezing and the thread would outlast the test.
LEAVES_A_CYCLE = """
import gc, threading, weakref
from neatviz.ui import housekeeping

housekeeping._INTERVAL_S = 0.01
gc.disable()
housekeeping.start_collecting()
housekeeping.start_collecting()

class Session: ...
session, freed = Session(), threading.Event()
session.itself = session
weakref.finalize(session, freed.set)
del session
print(freed.wait(30), threading.active_count())
"""


def test_one_thread_frees_an_ended_session_though_no_page_runs():
    done = subprocess.run([sys.executable, "-c", LEAVES_A_CYCLE], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout.split() == ["True", "2"], done.stderr


def test_streamlit_does_not_also_collect_after_each_run():
    for folder in (ROOT, ROOT / "neatviz" / "ui" / "start"):
        settings = tomllib.loads((folder / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
        assert settings["runner"]["postScriptGC"] is False
