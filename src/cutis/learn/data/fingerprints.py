"""A few bytes of a picture that survive resizing, recompression and a change of tone."""

import cv2
import numpy as np

from cutis.arrays import Array
from cutis.photo.model import Photo
from cutis.photo.resample import resize

SIDE = 24
BYTES = SIDE**2 // 8


def fingerprint(photo: Photo) -> Array:
    """72 bytes: the signs of the 24×24 lowest cosine frequencies. No picture can be made of it."""
    grey = cv2.cvtColor(photo.view(longest=384), cv2.COLOR_RGB2GRAY).astype(np.float32)
    return np.packbits(cv2.dct(resize(grey, 64, 64))[:SIDE, :SIDE] > 0)
