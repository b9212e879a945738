"""Tables of times as spreadsheets save them, and files of times that are wrong."""

import pytest

from neatviz.analysis.calibration.calibrating import calibrate
from neatviz.base.errors import InputError
from neatviz.importers.timings.reading import read_timings
from neatviz.importers.timings.timing import kind_within
from tests.analysis.boards import detectors
from tests.graphs import plan


@pytest.mark.parametrize(
    "text",
    [
        "step,busy_ms\nnet,1.25\npre,0.5",
        "\ufeff Step , BUSY_MS \r\n\r\n net , 1.250 \r\npre,.5\r\n,\r\n",
        "sep=;\nstep;busy_ms;note\nnet;1,250;a, b\npre;0,5;",
        "step;busy_ms\nnet;1.250\npre;0.5",
        "Board 3, Monday\n\nname\tBusy (ms)\nnet\t1,250\npre\t0,5",
        'busy_ms,step\n"1,25",net\n"0,5","pre"',
        "# measured twice\nid,Busy time [µs],total_ms\n'net,1250,9\npre,0.5 ms,9",
        "Name,Board 3\nstep,busy_ms\nnet,1.25\npre,0.5",
        f"step,busy_ms\nnet,1.25\npre,5.{'0' * 40}E-01",
        "step,busy_ms\rnet,1.25E+00\rpre,500 us",
    ],
)
def test_each_way_of_saving_a_table_gives_the_same_times(text):
    timings = read_timings("times.csv", text.encode())
    assert [(row.names, row.ms, row.part) for row in timings.rows] == [
        (("net",), 1.25, "busy"),
        (("pre",), 0.5, "busy"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("net,1.25", "no column named 'step'"),
        ("step,time\nnet,1", "line 1: The table has no column named 'busy_ms'"),
        ("step,busy_ms,busy_us\nnet,1,1", "Two columns"),
        ("step,busy_ms\nnet,1,25", "line 2: This row has more cells"),
        ('step,busy_ms\nnet,"1,250"', "could mark thousands or decimals"),
        ("step;busy_ms\na;0,5\nnet;1.250", "line 3: In '1.250'"),
        ("step,busy_ms\nnet,-1", "'-1' is not a time"),
        ("step,busy_ms\nnet,nan", "'nan' is not a time"),
        ("step,busy_ms\nnet,1e400", "the limit"),
        ('{"schema": "other"}', "not a run export"),
        ('{"schema": "sima.neat.graph_run", "schema_version": 2}', "version 2"),
        ('{"schema": "sima.neat.graph_run",\n "run": {"node_metrics": 3}}', "In 'run.node_metrics'"),
        ('{"schema": \n"sima', "line 2"),
    ],
)
def test_a_file_that_is_wrong_or_ambiguous_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=r"^times\.csv") as refusal:
        read_timings("times.csv", text.encode())
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("row", "reason"),
    [(",1,2", "names no step"), ("absent,1,2", "matches no step"), ("net0,1e-320,0", "under a nanosecond")],
)
def test_a_row_that_is_of_no_use_is_named_once_with_its_reason(row, reason):
    with pytest.raises(InputError) as refusal:
        calibrate(plan(detectors((640, 320, "yolov8n"))), {"t.csv": f"step,busy_ms,wait_ms\n{row}".encode()})
    assert str(refusal.value).count(reason) == 1


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("ev74_box_decode_0", "boxdecode"),
        ("SimaDecode", "decode"),
        ("detess_dequant", "detessdequant"),
        ("broadcast", ""),
    ],
)
def test_a_kernels_name_tells_its_kind(name, kind):
    assert kind_within(name) == kind
