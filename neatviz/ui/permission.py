"""Whether the page may measure this computer, which takes all of its cores and tells what hardware it has."""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from urllib.parse import urlsplit

ALLOW_MEASURING = "NEATVIZ_ALLOW_MEASURING"
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def may_measure(address: str | None, headers: Mapping[str, str]) -> bool:
    """As the owner says, or else only for someone at this computer.

    `address` is what the server listens on. A proxy reaches it over loopback too, so the request's headers count.
    """
    if said := os.environ.get(ALLOW_MEASURING, "").strip().lower():
        return said in ("1", "true", "yes", "on")
    sent = {name.lower(): value for name, value in headers.items()}
    try:
        hosts = [
            urlsplit("//" + sent[name].rpartition("//")[2]).hostname
            for name in ("host", "origin")
            if name in sent
        ]
    except ValueError:
        return False
    return all(map(_is_loopback, (address, *hosts))) and not any(name in sent for name in _PROXY_HEADERS)


def _is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False
