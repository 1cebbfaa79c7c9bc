"""Dark round spots of every size, down to pores: candidates for moles, and landmarks for matching."""

from collections.abc import Sequence

import cv2
import numba
import numpy as np
from scipy.spatial import KDTree

from cutis import cores
from cutis.arrays import Array, Mask, Pixels

PIGMENT = np.array([0.1, 0.5, 0.4], np.float32)
"""Melanin and blood absorb blue most, but blue is a camera's noisiest channel."""
_LOGS = np.log(np.arange(256, dtype=np.float32) + 4)
_SIGMAS = (1.15, 1.65)
_FAINTEST = 0.012
_PIXELS_A_BLOB = 600


def halvings(pixels: Pixels) -> list[Pixels]:
    """Pixel (i, j) of level n lies on pixel (2ⁿi, 2ⁿj) of level 0."""
    levels = [pixels]
    while min(levels[-1].shape[:2]) > 12:
        levels.append(cv2.pyrDown(levels[-1]))
    return levels


def log_brightness(pixels: Pixels) -> Array:
    return cv2.LUT(cv2.transform(pixels, PIGMENT[None]), _LOGS)


def find_blobs(levels: Sequence[Pixels], first: int, skin: Mask) -> Array:
    """Rows of x, y, radius and contrast, from level `first` up. Coordinates are indices into level 0."""

    if not skin.any():
        return np.zeros((0, 4))
    small = next((level for level in levels if len(level) < 2 * len(skin)), levels[-1])
    inner = cv2.erode(skin.astype(np.uint8), np.ones((3, 3), np.uint8))
    on_skin = cv2.resize(log_brightness(small), skin.shape[::-1], interpolation=cv2.INTER_AREA) * inner
    carried_on = cv2.blur(on_skin, (15, 15)) + 1e-3 * on_skin.sum() / (inner.sum() + 1)
    carried_on = (carried_on / (cv2.blur(inner.astype(np.float32), (15, 15)) + 1e-3)).astype(np.float32)

    def at_scale(scale: tuple[int, float]) -> Array:
        level, sigma = scale
        logs = log_brightness(levels[level])
        if not inner.all():  # a dark hem would drown the mole beside it
            off = cv2.resize(1 - inner, logs.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
            cv2.copyTo(cv2.resize(carried_on, logs.shape[::-1]), off, logs)
        smooth = cv2.GaussianBlur(logs, (0, 0), sigma)
        blobs = _pits(smooth, sigma, skin) * (2**level, 2**level, 2**level, 1)
        return np.asarray(blobs[np.argsort(-blobs[:, 3])[: 300 + smooth.size // _PIXELS_A_BLOB]])

    scales = [(level, sigma) for level in range(first, len(levels)) for sigma in _SIGMAS]
    blobs = np.concatenate([np.zeros((0, 4)), *cores.map_ordered(at_scale, scales)])
    return blobs[_best_scales(blobs)]


@numba.njit(cache=True, nogil=True, fastmath=True)
def _pits(smooth: Array, sigma: float, skin: Mask) -> Array:
    """Peaks of the Hessian's determinant where both curvatures are upward. A hair or an edge has only one."""
    height, width = smooth.shape
    depth = np.zeros((height, width), np.float32)
    for y in range(1, height - 1):
        above, row, below, out = smooth[y - 1], smooth[y], smooth[y + 1], depth[y]
        for x in range(width - 2):
            xx, yy = (
                row[x] + row[x + 2] - row[x + 1] - row[x + 1],
                above[x + 1] + below[x + 1] - row[x + 1] - row[x + 1],
            )
            xy = np.float32(0.25) * (above[x] + below[x + 2] - above[x + 2] - below[x])
            out[x + 1] = xx * yy - xy * xy - np.float32(0.08) * (xx + yy) * (xx + yy) if xx > 0 else np.float32(0)
    to_contrast = 3.6 * sigma**2
    least, found, count = (_FAINTEST / to_contrast) ** 2, np.empty((height * width // 9 + 1, 4)), 0
    for y in range(2, height - 2):
        for x in range(2, width - 2):
            own = depth[y, x]
            if own < least or own <= depth[y, x - 1] or own < depth[y, x + 1] or count == len(found):
                continue
            if own <= max(depth[y - 1, x - 1], depth[y - 1, x], depth[y - 1, x + 1]):
                continue
            if own < max(depth[y + 1, x - 1], depth[y + 1, x], depth[y + 1, x + 1]):
                continue
            if skin[y * skin.shape[0] // height, x * skin.shape[1] // width]:
                left, right, up, down = depth[y, x - 1], depth[y, x + 1], depth[y - 1, x], depth[y + 1, x]
                found[count, 0] = x + 0.5 * (right - left) / (2 * own - left - right)
                found[count, 1] = y + 0.5 * (down - up) / (2 * own - up - down)
                found[count, 2], found[count, 3] = 1.55 * sigma, to_contrast * np.sqrt(own)
                count += 1
    return found[:count].copy()


def _best_scales(blobs: Array) -> Mask:
    """One spot answers at several scales; keep the clearest answer."""
    kept = np.ones(len(blobs), bool)
    if len(blobs):
        _, nearest = KDTree(blobs[:, :2]).query(blobs[:, :2], range(1, min(len(blobs), 8) + 1))
        others, own = blobs[nearest], blobs[:, None]
        same = np.linalg.norm(others[..., :2] - own[..., :2], axis=2) < 0.8 * np.maximum(others[..., 2], own[..., 2])
        same &= np.abs(np.log(others[..., 2] / own[..., 2])) < 1.1
        kept = ~(same & (others[..., 3] > own[..., 3])).any(axis=1)
    return kept
