"""`neatviz app`: starts Streamlit on the packaged page."""

import os
import socket
from functools import cache
from pathlib import Path

from neatviz.base.errors import InputError
from neatviz.ui.permission import ALLOW_MEASURING
from neatviz.ui.state.opening import read_launched

_SCRIPT = Path(__file__).parent / "start" / "app.py"


def launch(file: str | None, port: int, address: str, *, allow_measuring: bool = False) -> None:
    """Serve the page until interrupted. FILE may be unfinished, but must be readable."""
    if file is not None:
        read_launched(file)
    _check_free(address, port)
    if allow_measuring:
        os.environ[ALLOW_MEASURING] = "1"
    from streamlit import net_util
    from streamlit.web.cli import main

    # Before it refuses an unknown Origin, Streamlit asks an outside service for this computer's address.
    net_util.get_external_ip = cache(lambda: None)
    main(streamlit_arguments(file, port, address), prog_name="streamlit")


def streamlit_arguments(file: str | None, port: int, address: str) -> list[str]:
    options = [f"--server.address={address}", f"--server.port={port}", "--browser.gatherUsageStats=false"]
    if address in ("0.0.0.0", "::"):
        # Given no name to print, Streamlit asks an outside service for this computer's address.
        options.append(f"--browser.serverAddress={socket.gethostname()}")
    return ["run", str(_SCRIPT), *options, "--", *([] if file is None else [file])]


def _check_free(address: str, port: int) -> None:
    try:
        socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET
        ).close()
    except OSError as error:
        problem = f"Cannot listen on {address}, port {port}: {(error.strerror or '').partition(' (')[0]}."
        raise InputError(problem, "Choose another with --port or --address.") from None
