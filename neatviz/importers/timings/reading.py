"""Any file of measured times, by its content."""

from neatviz.base.errors import InputError
from neatviz.base.files import check_size, decode_text
from neatviz.base.limits import MAX_RUN_EXPORT_BYTES, MAX_TEXT_BYTES
from neatviz.importers.timings.run_exports import read_run_export
from neatviz.importers.timings.tables import read_table
from neatviz.importers.timings.timing import Timings

_TABLES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def holds_timings(name: str, data: bytes) -> bool:
    """Whether an uploaded file is meant as measured times, and not as something to open."""
    ending = name.lower().endswith
    return ending((*_TABLES, *_WORKBOOKS)) or (ending(".json") and b'"sima.neat.graph_run"' in data)


def read_timings(name: str, data: bytes) -> Timings:
    check_size(name, len(data), MAX_RUN_EXPORT_BYTES)
    try:
        if name.lower().endswith(_WORKBOOKS):
            raise InputError("A spreadsheet's own format cannot be read.", "Save it as CSV.")
        text = decode_text(data)
        if name.lower().endswith(".json") or text.lstrip().startswith("{"):
            return read_run_export(text)
        check_size("The table", len(data), MAX_TEXT_BYTES)
        return read_table(text)
    except InputError as error:
        error.file = name
        raise
