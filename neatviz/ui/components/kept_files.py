"""Keeps large uploads in the browser, and gets them back. `web/kept_files.js` is the other end.

A file goes by the SHA-256 of its content. It comes back through an unseen uploader, which is on the page only
while a file is wanted, so it travels as any upload does: once, and outside the page's own messages.
"""

import hashlib
import uuid
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

import streamlit as st
from pydantic import BaseModel

from neatviz.ui.components.assets import component

_KEY = "file_keeper"
Failure = Literal["full", "refused"]


@dataclass(frozen=True)
class FileToKeep:
    sha256: str
    name: str
    size_bytes: int


class _Report(BaseModel):
    session: str
    failures: dict[str, Failure]
    given_up: str | None  # the key of a request


@dataclass
class KeptFiles:
    """One session's dealings with the browser's files. Each collection goes by SHA-256."""

    fetched: dict[str, bytes] = field(default_factory=dict)
    lacking: set[str] = field(default_factory=set)  # asked for, and not to be had
    failures: dict[str, Failure] = field(default_factory=dict)  # to be kept, and why they are not
    _token: str = field(default_factory=lambda: uuid.uuid4().hex)
    _request: tuple[str, tuple[str, ...]] | None = None  # the uploader's key, and the files that it waits for

    def listen(self) -> None:
        """Take in what the browser has sent. Call it in every run, before `speak`."""
        given_up = None
        if (sent := st.session_state.get(_KEY, {}).get("report")) and sent["session"] == self._token:
            report = _Report.model_validate(sent)
            self.failures, given_up = report.failures, report.given_up
        if self._request is None:
            return
        key, digests = self._request
        if (uploads := st.session_state.get(key)) or given_up == key:
            contents = (upload.getvalue() for upload in uploads or ())
            self.fetched |= {hashlib.sha256(data).hexdigest(): data for data in contents}
            self.lacking |= set(digests) - self.fetched.keys()
            self._request = None

    def speak(self, keep: Sequence[FileToKeep], named: Collection[str], wanted: Collection[str]) -> None:
        """Have the browser keep some files and send others. It deletes those that no saved work has `named`."""
        if wanted and self._request is None:
            self._request = f"kept-{uuid.uuid4().hex}", tuple(wanted)
        with st.container(key="kept_files"):
            component("kept_files")(
                key=_KEY,
                data={
                    "session": self._token,
                    "keep": [asdict(file) for file in keep],
                    "named": sorted(named),
                    "request": self._request and {"key": self._request[0], "digests": self._request[1]},
                    "failures": self.failures,
                },
                on_report_change=lambda: None,  # declares the value, which `listen` reads
            )
            if self._request:
                st.file_uploader("Files from this browser", key=self._request[0], accept_multiple_files=True)
