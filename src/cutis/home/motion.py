"""Notice that someone has come, and pick the sharpest frame of a burst."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from cutis.arrays import Array, Pixels

BURST_S, REST_S = 1.5, 1.0
BURSTS_A_VISIT = 3
_SMALL = (96, 54)
_CHANGED_LEVELS, _CHANGED_SHARE = 14, 0.02


@dataclass
class Watcher:
    """Feed it frames; now and then it hands one back."""

    by_sensor: bool = False
    room: Array | None = None
    _last: Array | None = None
    _bursts_left: int = 0
    _starts: float = 0.0
    _best: tuple[float, Pixels | None] = field(default=(0.0, None), repr=False)

    def trigger(self, seconds: float) -> None:
        if not self._bursts_left:
            self._bursts_left, self._starts = BURSTS_A_VISIT, seconds

    def look(self, seconds: float, bgr: Pixels) -> Pixels | None:
        small = _small(bgr)
        if not self.by_sensor and (self._last is None or _changed(small, self._last).mean() > _CHANGED_SHARE):
            self.trigger(seconds)
        self._last = small
        occupied = np.ones(small.shape[:2], bool) if self.room is None else _changed(small, self.room)
        if self.room is not None and occupied.mean() <= _CHANGED_SHARE:
            self.room += 0.05 * (small - self.room)  # daylight drifts
        elif self._bursts_left and seconds >= self._starts:
            self._best = max(self._best, (_sharpness(bgr, occupied), bgr), key=lambda scored: scored[0])
        return self.flush(seconds) if self._bursts_left and seconds >= self._starts + BURST_S else None

    def flush(self, seconds: float) -> Pixels | None:
        """End the burst."""
        (_, best), self._best = self._best, (0.0, None)
        self._bursts_left, self._starts = max(0, self._bursts_left - 1), seconds + REST_S
        return best

    def learn_room(self, bgr: Pixels) -> None:
        """From a frame in which no skin was found. Only a thumbnail is held, and only in memory."""
        self.room = _small(bgr)


def _small(bgr: Pixels) -> Array:
    sparse = cv2.resize(bgr, (2 * _SMALL[0], 2 * _SMALL[1]), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(sparse, _SMALL, interpolation=cv2.INTER_AREA).astype(np.float32)


def _changed(first: Array, second: Array) -> Array:
    return np.asarray(cv2.transform(cv2.absdiff(first, second), np.full((1, 3), 1 / 3)) > _CHANGED_LEVELS)


def _sharpness(bgr: Pixels, occupied: Array) -> float:
    """Of whoever is there, and more for more of them."""
    detail = np.abs(cv2.Laplacian(cv2.pyrDown(bgr[..., 1].copy()), cv2.CV_32F))
    return (
        float(cv2.resize(detail, _SMALL, interpolation=cv2.INTER_AREA)[occupied].mean() * occupied.mean() ** 0.25)
        + 1e-9
    )
