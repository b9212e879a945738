"""What the Platform tab and the lessons share to measure this computer: leave to do so, and a device."""

import streamlit as st

from neatviz.measuring.computer import MeasuredComputer
from neatviz.measuring.devices import DeviceList, find_devices
from neatviz.ui.jobs.waiting import forget
from neatviz.ui.permission import may_measure
from neatviz.ui.tabs.parts import outcome
from neatviz.ui.text import plain

MEASURED_KEY = "measured_computer"
_LISTING, _DEVICE_KEY = "Looking for OpenCL devices", "opencl_device"
_NOT_ALLOWED = "This page is hosted, and its owner has not allowed that: see neatviz app --allow-measuring."


def is_allowed() -> bool:
    return may_measure(st.get_option("server.address"), st.context.headers)


def start_button(label: str, key: str, tip: str, job: str) -> bool:
    """Whether it was just clicked, in which case the job and the list of devices start afresh."""
    allowed = is_allowed()
    clicked = st.button(
        label,
        key,
        help=tip if allowed else plain(_NOT_ALLOWED),
        disabled=not allowed,
        icon=":material/speed:",
    )
    if clicked and allowed:
        forget(_LISTING)
        forget(job)
    return clicked and allowed


def listed_devices() -> DeviceList | None:
    """None once the page says why there is no list."""
    return outcome(_LISTING, find_devices)


def device_number(listed: DeviceList) -> int | None:
    """A choice is offered only among several. None stands for the best."""
    if len(listed.devices) < 2:
        return None
    names = [
        f"Device {number}: {device.name} ({device.kind})" for number, device in enumerate(listed.devices)
    ]
    chosen = st.selectbox(
        "Device",
        names,
        listed.best or 0,
        key=_DEVICE_KEY,
        width=340,
        label_visibility="collapsed",
        persist_state="session",
    )
    return None if names.index(chosen) == listed.best else names.index(chosen)


def last_measured() -> MeasuredComputer | None:
    measured: MeasuredComputer | None = st.session_state.get(MEASURED_KEY)
    return measured
