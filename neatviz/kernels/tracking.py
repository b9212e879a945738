"""ByteTrack (Zhang and others, 2022): a Kalman filter for each object, matched to each frame's boxes by overlap.

Strong boxes are matched first. Weak ones, which are often objects partly hidden, may then keep a track alive,
but never start one. A new track is tentative until the next frame matches it.
"""

from dataclasses import dataclass, field

import numpy as np

from neatviz.kernels.arrays import Array

NO_TRACK = -1  # the id of a box that is too weak to start a track, and continues none

# The most that a match may cost, in each of the three rounds.
_STRONG_COST, _WEAK_COST, _TENTATIVE_COST = 0.8, 0.5, 0.7
_SAME_OBJECT_OVERLAP = 0.85
_ADVANCE = np.eye(8) + np.eye(8, k=4)
_THINNEST = 1e-6  # pixels; keeps a flat box's shape a number


def _measured(corners: Array) -> Array:
    """The centre, the width over the height, and the height."""
    width, height = np.maximum(corners[2:4] - corners[:2], _THINNEST)
    return np.array([*(corners[:2] + corners[2:4]) / 2, width / height, height])


def _variances(height: float, place: float, speed: float) -> Array:
    """Uncertainty grows with the object's size, but for that of its shape."""
    of_place, of_speed = place * height / 20, speed * height / 160
    return np.diag(np.square([of_place, of_place, 1e-2, of_place, of_speed, of_speed, 1e-5, of_speed]))


@dataclass(eq=False)
class Track:
    id: int
    kind: float  # the class of its last box
    mean: Array  # as `_measured`, and then how much each changes in a frame
    covariance: Array
    born: int
    seen: int  # the last frame that matched it
    is_confirmed: bool
    is_lost: bool = False

    @property
    def corners(self) -> Array:
        x, y, aspect, height = self.mean[:4]
        return np.array([x - aspect * height / 2, y - height / 2, x + aspect * height / 2, y + height / 2])

    def predict(self) -> None:
        if self.is_lost:
            self.mean[7] = 0
        self.covariance = _ADVANCE @ self.covariance @ _ADVANCE.T + _variances(self.mean[3], 1, 1)
        self.mean = _ADVANCE @ self.mean

    def correct(self, box: Array, frame: int) -> None:
        noise = max(abs(self.mean[3]), _THINNEST) / 20
        spread = self.covariance[:4, :4] + np.diag(np.square([noise, noise, 0.1, noise]))
        gain = np.linalg.solve(spread, self.covariance[:4]).T
        self.mean = self.mean + gain @ (_measured(box) - self.mean[:4])
        self.covariance = self.covariance - gain @ spread @ gain.T
        self.kind, self.seen, self.is_confirmed, self.is_lost = box[5], frame, True, False


@dataclass
class ByteTracker:
    high_score: float
    low_score: float
    new_score: float
    lost_frames: int
    per_class: bool
    tracks: list[Track] = field(default_factory=list)
    frame: int = -1
    last_id: int = 0

    def coast(self) -> None:
        """Go on to a frame in which nothing was looked for."""
        self.frame += 1
        for track in self.tracks:
            if track.is_confirmed:
                track.predict()

    def update(self, boxes: Array) -> Array:
        """Go on to a frame with these rows of x1, y1, x2, y2, score and class. Gives each row's id."""
        self.coast()
        boxes, ids = boxes.astype(np.float64), np.full(len(boxes), NO_TRACK)
        scores = np.where(np.isfinite(boxes).all(axis=1), boxes[:, 4], 0)
        strong, weak = scores > self.high_score, (scores > self.low_score) & (scores <= self.high_score)
        confirmed = [track for track in self.tracks if track.is_confirmed]
        tentative = [track for track in self.tracks if not track.is_confirmed]

        left = self._match(confirmed, boxes, strong, ids, _STRONG_COST)
        in_sight = [track for track in left if not track.is_lost]
        for track in self._match(in_sight, boxes, weak, ids, _WEAK_COST, by_score=False):
            track.is_lost = True
        self._drop(self._match(tentative, boxes, strong & (ids == NO_TRACK), ids, _TENTATIVE_COST))
        for row in np.flatnonzero(strong & (ids == NO_TRACK) & (scores >= self.new_score)).tolist():
            ids[row] = self._start(boxes[row])
        self._drop([track for track in self.tracks if self.frame - track.seen > self.lost_frames])
        self._drop(self._doubles())
        return ids

    def travel(self, track_id: int) -> Array:
        """How far a track's centre is expected to have gone since it was last seen, in x and y."""
        track = next((each for each in self.tracks if each.id == track_id), None)
        return np.zeros(2) if track is None else track.mean[4:6] * (self.frame - track.seen)

    def _match(
        self, tracks: list[Track], boxes: Array, free: Array, ids: Array, limit: float, by_score: bool = True
    ) -> list[Track]:
        """Continue tracks with the `free` boxes, and write their ids. Gives the tracks that are left."""
        from scipy.optimize import linear_sum_assignment

        rows = np.flatnonzero(free)
        likeness = self._likeness(tracks, boxes[rows, :4], boxes[rows, 5])
        cost = 1 - likeness * (boxes[rows, 4] if by_score else 1)
        # A pair past the limit costs what leaving both alone does, so it cannot displace a good pair.
        for track, column in zip(*linear_sum_assignment(np.minimum(cost, limit)), strict=True):
            if cost[track, column] < limit:
                tracks[track].correct(boxes[rows[column]], self.frame)
                ids[rows[column]] = tracks[track].id
        return [track for track in tracks if track.seen != self.frame]

    def _likeness(self, tracks: list[Track], corners: Array, kinds: Array) -> Array:
        """Intersection over union, of each track with each box."""
        own = np.reshape([track.corners for track in tracks], (-1, 1, 4))
        sides = np.minimum(own[..., 2:], corners[:, 2:]) - np.maximum(own[..., :2], corners[:, :2])
        shared = sides.clip(min=0).prod(axis=-1)
        both = sum((each[..., 2:] - each[..., :2]).prod(axis=-1) for each in (own, corners))
        overlap: Array = shared / np.maximum(both - shared, _THINNEST**2)
        if self.per_class:
            overlap *= np.reshape([track.kind for track in tracks], (-1, 1)) == kinds
        return overlap

    def _start(self, box: Array) -> int:
        self.last_id += 1
        mean = np.concatenate([_measured(box), np.zeros(4)])
        covariance, now = _variances(mean[3], 2, 10), self.frame
        self.tracks.append(Track(self.last_id, box[5], mean, covariance, now, now, is_confirmed=now == 0))
        return self.last_id

    def _doubles(self) -> list[Track]:
        """Of a track in sight and a lost one in the same place, the one that was followed for less time."""
        in_sight = [track for track in self.tracks if not track.is_lost]
        lost = [track for track in self.tracks if track.is_lost]
        corners = np.reshape([track.corners for track in lost], (-1, 4))
        alike = self._likeness(in_sight, corners, np.array([track.kind for track in lost]))
        pairs = ((in_sight[row], lost[column]) for row, column in np.argwhere(alike > _SAME_OBJECT_OVERLAP))
        return [min(pair, key=lambda track: track.seen - track.born) for pair in pairs]

    def _drop(self, gone: list[Track]) -> None:
        self.tracks = [track for track in self.tracks if track not in gone]
