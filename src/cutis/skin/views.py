"""Training views of skin: another crop, backdrop, skin tone, sharpness and camera.

Each photo gets them whatever its source, so that none of these can give its mask away.
"""

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Mask, Pixels
from cutis.learn import augment
from cutis.photo.resample import resize

SIZE = 336


def varied(rng: Generator, pixels: Pixels, skin: Mask, marked: Mask, zoom: float) -> tuple[Pixels, Mask, Mask]:
    """A square view about a point on the skin, with the skin and `marked` masks to match."""
    places = np.argwhere(skin) if skin.any() else np.argwhere(~skin)
    spot = places[rng.integers(len(places))][::-1] / skin.shape[::-1]
    reach = max(0.0, 0.5 - 0.5 / zoom)
    framing = augment.random_framing(rng, skin.shape, SIZE, zoom, spot.clip(0.5 - reach, 0.5 + reach), upright=True)
    view = augment.warp(pixels, framing, SIZE)
    cover, marks = (augment.warp(m.astype(np.float32), framing, SIZE, cv2.BORDER_CONSTANT) for m in (skin, marked))
    if rng.random() < 0.3:
        view = cv2.transform(view, np.diag(augment.DARK_SKIN ** rng.uniform(0.3, 1.1)))
    if rng.random() < 0.65 or zoom < 1:
        alpha = cv2.GaussianBlur(cv2.erode(cover, np.ones((2, 2))), (0, 0), 0.7)[..., None]
        view = (view * alpha + _backdrop(rng) * (1 - alpha)).astype(np.uint8)
    else:  # the mirrored margin shows skin too
        cover, marks = (augment.warp(m.astype(np.float32), framing, SIZE) for m in (skin, marked))
    if rng.random() < 0.5:
        side = int(rng.uniform(0.3, 0.7) * SIZE)
        view = resize(resize(view, side, side), SIZE, SIZE)
    return augment.change_camera(rng, view, strength=0.6), cover > 0.5, marks > 0.5


def _backdrop(rng: Generator) -> Pixels:
    colour = [np.full(3, 245), np.full(3, 20), rng.uniform(0, 255, 3), rng.uniform(0, 255, 3)][rng.integers(4)]
    folds = augment.smooth_noise(rng, SIZE, int(rng.integers(3, 12))) * rng.uniform(0, 0.12)
    grain = augment.smooth_noise(rng, SIZE, 150) * rng.uniform(0, 0.06)
    return np.asarray(np.clip(colour * (1 + folds + grain)[..., None], 0, 255), np.uint8)
