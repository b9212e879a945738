"""Usage:

python -m scripts.calibrate figures    fit each chip, and write the figures and ranges into its platform file
python -m scripts.calibrate manual     then rewrite the tables and the plot in docs/calibration.md
"""

import sys

from scripts import compare_applications
from scripts.calibrate import manual
from scripts.calibrate.evidence import GUESSES, observations
from scripts.calibrate.figures import write_figures


def write_manual() -> None:
    results = {chip: manual.chip_results(chip) for chip in GUESSES}
    for chip, groups in results.items():
        manual.write_block(chip, manual.table(groups))
    manual.write_plot({chip: groups["all of these"] for chip, groups in results.items()})
    for name, text in compare_applications.tables().items():
        manual.write_block(name, text)


if sys.argv[1:] == ["figures"]:
    for chip in GUESSES:
        write_figures(chip, observations(chip))
elif sys.argv[1:] == ["manual"]:
    write_manual()
else:
    sys.exit(__doc__)
