"""Recognise the same picture after resizing, recompression, a change of tone, a turn or a flip."""

from collections.abc import Iterator

import cv2
import numpy as np

from cutis.arrays import Array
from cutis.photo.model import Photo
from cutis.photo.resample import resize

_SIDE = 24
MOST_DIFFERING_BITS = 90
_BLOCK = 2048


def fingerprint(photo: Photo) -> Array:
    """72 bytes: the signs of the 24×24 lowest cosine frequencies. No picture can be made of it."""
    grey = cv2.cvtColor(photo.view(longest=384), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.packbits(cv2.dct(resize(grey, 64, 64))[:_SIDE, :_SIDE] > 0)


def matching_pairs(first: Array, second: Array) -> Iterator[tuple[int, int]]:
    """Index pairs, one from each (N, 72) array, that show the same picture."""
    signs, others = _signs(first), _signs(second).reshape(len(second), _SIDE**2)
    mirror = (-1) ** np.arange(_SIDE, dtype=np.float32)  # mirroring negates the odd frequencies
    for start in range(0, len(signs), _BLOCK):
        block = signs[start : start + _BLOCK]
        views = [block, block * mirror, block * mirror[:, None], block * mirror * mirror[:, None]]
        alike = np.zeros((len(block), len(others)), bool)
        for view in views + [view.swapaxes(1, 2) for view in views]:
            alike |= view.reshape(len(block), -1) @ others.T >= _SIDE**2 - 2 * MOST_DIFFERING_BITS
        yield from ((start + int(i), int(j)) for i, j in np.argwhere(alike))


def _signs(fingerprints: Array) -> Array:
    return np.unpackbits(fingerprints, axis=1).reshape(-1, _SIDE, _SIDE).astype(np.float32) * 2 - 1
