"""What `neatviz measure` prints and writes."""

from pathlib import Path

from neatviz.base.files import replacing
from neatviz.base.units import aligned
from neatviz.measuring.computer import COLUMNS, SPREAD_MEANS, measure_computer
from neatviz.measuring.devices import find_devices
from neatviz.render.terminal import measuring_progress, say, warn


def measure_command(output: Path | None, number: int | None) -> None:
    listed = find_devices()
    chosen = listed.chosen(number)
    for index, device in enumerate(listed.devices):
        say(f"Device {index}{' (chosen)' * (device is chosen)}: {device.name} ({device.summary})")
    if output is None:
        warn(*listed.faults)
        say(f"To measure {'it and ' * bool(chosen)}the CPU, add -o this-computer.yaml.")
        return
    # The file is opened first, so that a wrong path does not cost a minute.
    with replacing(output) as new, measuring_progress() as on_progress:
        measured = measure_computer(listed, number, on_progress)
        new.write_bytes(measured.text.encode())
    say("\n".join(["", *aligned([COLUMNS, *measured.rows]), SPREAD_MEANS, ""]))
    say(f"Wrote {output}. Plan on it with: neatviz plan FILE --platform {output}")
    warn(*measured.warnings)
