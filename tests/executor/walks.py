"""Detections of objects that walk about, cross, fade and hide, and the ids that a published ByteTrack gave them.

`data/bytetrack.json` holds supervision 0.25.1's ids, whose tracker is a port of the authors' own. Write it again
with `python -m tests.executor.walks` where that is installed.
"""

import json
from pathlib import Path

import numpy as np

RECORD = Path(__file__).with_name("data") / "bytetrack.json"
OBJECTS, FRAMES, RECORDED_SEEDS = 8, 60, range(4)


def walks(seed):
    """[frame, object, 6]. An object that is not detected has a row of zeros."""
    rng = np.random.default_rng(seed)
    time = np.arange(FRAMES)[:, None, None]
    size = rng.uniform([30, 60], [60, 120], (OBJECTS, 2))
    centre = rng.uniform(100, 400, (OBJECTS, 2)) + rng.uniform(-5, 5, (OBJECTS, 2)) * (time - FRAMES / 2)
    corners = np.concatenate([centre - size / 2, centre + size / 2], -1) + rng.normal(
        0, 1.5, (FRAMES, OBJECTS, 4)
    )
    scores = rng.uniform(0.55, 0.95, (FRAMES, OBJECTS, 1))
    scores[rng.random(scores.shape) < 0.1] *= 0.4
    rows = np.concatenate([corners, scores, 0 * scores], -1).astype(np.float32)
    rows[rng.random((FRAMES, OBJECTS)) < 0.04] = 0
    for walker in range(OBJECTS):
        hides = rng.integers(FRAMES)
        rows[hides : hides + rng.integers(12), walker] = 0
        rows[: max(0, rng.integers(-20, 20)), walker] = 0
    return rows


def published_ids(seed):
    """[frame, object], and 0 where it reports no track."""
    import supervision

    tracker = supervision.ByteTrack(track_activation_threshold=0.5)
    ids = np.zeros((FRAMES, OBJECTS), int)
    for frame, rows in enumerate(walks(seed)):
        for track in tracker.update_with_tensors(rows[rows[:, 4] > 0, :5]):
            ids[frame, np.flatnonzero(rows[:, 4] == track.score)[0]] = track.external_track_id
    return ids


if __name__ == "__main__":
    RECORD.write_text(
        json.dumps([published_ids(seed).tolist() for seed in RECORDED_SEEDS], separators=(",", ":"))
    )
