"""How well calibrating on one graph predicts another, on simulated boards whose figures are hidden.

python -m benchmarks.calibrating
"""

import numpy as np

from neatviz.analysis.calibration.calibrating import calibrate
from tests.analysis.boards import detectors, errors, hidden_board, table
from tests.graphs import plan

MEASURED = {
    "One detector": detectors((1920, 640, "yolov8s")),
    "Three, of different sizes": detectors(
        (1920, 640, "yolov8x"), (1280, 320, "yolo26n"), (3840, 960, "yolo11s")
    ),
}
OTHER = detectors((1280, 512, "yolo11m"), (2560, 768, "yolov8n"))
BOARDS = 50

print("| Measured | Each figure is also off by | Median error | Worst step: median board | worst board |")
print("|---|--:|--:|--:|--:|")
for name, stages in MEASURED.items():
    for each_figure in (0.3, 1):
        found = []
        for seed in range(BOARDS):
            board = hidden_board(seed, each_figure=each_figure)
            times = table(plan(stages, platform=board), noise=0.01, seed=seed)
            found.append(errors(OTHER, calibrate(plan(stages), {"times.csv": times}).platform, board))
        worst = np.max(found, axis=1)
        print(
            f"| {name} | {each_figure:.0%} | {np.median(found):.1%} | {np.median(worst):.1%} | {worst.max():.1%} |"
        )
