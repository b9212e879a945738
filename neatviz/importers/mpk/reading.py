"""A model compiled for Modalix, as a contract or the archive that holds one, to explicit stages."""

from typing import Any, BinaryIO

from neatviz.base.errors import InputError
from neatviz.graph.document import from_document
from neatviz.graph.graph import Graph
from neatviz.importers.mpk.archive import archived_contract
from neatviz.importers.mpk.contract import read_contract
from neatviz.importers.mpk.edges import wire
from neatviz.importers.mpk.stages import contract_stages
from neatviz.importers.mpk.strict_json import MAX_JSON_BYTES, read_json


def import_mpk(name: str, stream: BinaryIO) -> Graph:
    """`name` tells a contract (.json) from an archive (.tar.gz)."""
    try:
        document, statistics = _document(name, stream)
        contract = read_contract(document)
        return from_document({"name": contract.name, "stages": contract_stages(wire(contract), statistics)})
    except InputError as error:
        error.file = name
        raise


def _document(name: str, stream: BinaryIO) -> tuple[Any, dict[str, bytes]]:
    if name.lower().endswith(".json"):
        return read_json(stream.read(MAX_JSON_BYTES + 1)), {}
    if not name.endswith(".tar.gz"):
        raise InputError("An MPK archive's name must end in '.tar.gz', in lower case.", "Rename the file.")
    return archived_contract(stream)
