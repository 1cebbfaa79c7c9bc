"""Numbered maps, and crops of one mole that line up across photos."""

from collections.abc import Iterable
from itertools import product

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.moles.comparison import Comparison, Pair
from cutis.photo.box import Box
from cutis.photo.drawing import CYAN, YELLOW
from cutis.photo.model import Photo

COLOURS = {"changed": (255, 40, 40), "new": (255, 40, 40), "gone": YELLOW, "odd": YELLOW, "unseen": (200, 200, 200)}
CROP_PX = 240


def numbered_map(photo: Photo, marks: Iterable[tuple[int, float, float, float, str]], longest: int = 1600) -> Pixels:
    """Each mark is a number, x, y, a diameter and a status."""
    pixels = photo.view(longest=longest)
    zoom, size = pixels.shape[1] / photo.width, max(0.4, max(pixels.shape) / 1900)
    for number, x, y, diameter, status in marks:
        centre, radius = (round(x * zoom), round(y * zoom)), round(0.65 * diameter * zoom + 8 * size)
        colour, corner = COLOURS.get(status, CYAN), (centre[0] + radius + 2, centre[1] - radius // 2)
        cv2.circle(pixels, centre, radius, colour, round(2 * size) + (status in ("changed", "new")), cv2.LINE_AA)
        # Thicker text is also wider, so the dark rim is made of shifted copies.
        for right, down in [*product((-1, 1), repeat=2), (0, 0)]:
            at, ink = (corner[0] + right, corner[1] + down), (0, 0, 0) if right else colour
            cv2.putText(pixels, str(number), at, cv2.FONT_HERSHEY_SIMPLEX, size, ink, 2, cv2.LINE_AA)
    return pixels


def crop(photo: Photo, centre: tuple[float, float], side: float, frame: Array | None = None) -> Pixels:
    """A square of `side` about a point; with `frame`, as it would look in the photo that the frame starts from."""
    steps = (np.eye(2) if frame is None else frame) * side / CROP_PX
    x, y = np.clip(centre, 0, photo.frame[2:]).astype(int).tolist()
    window = Box(x, y, x, y).window(max(4, np.abs(steps).sum(axis=1).max() * CROP_PX + 4), photo.frame)
    pixels = photo.view(window, longest=2 * CROP_PX)
    zoom = pixels.shape[1] / window.width
    origin = (np.subtract(centre, window[:2]) - steps @ np.full(2, (CROP_PX - 1) / 2)) * zoom - 0.5
    matrix, flags = np.column_stack([steps * zoom, origin]), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, matrix, (CROP_PX, CROP_PX), flags=flags, borderValue=(128, 128, 128))


def crop_side(diameter_px: float, photo: Photo) -> float:
    return min(max(3.5 * diameter_px, 40), max(1.3 * diameter_px, min(photo.width, photo.height)))


def aligned_crops(comparison: Comparison, pair: Pair) -> tuple[Pixels, Pixels]:
    """The same skin before and after, at one scale and one way up."""
    zoom = np.sqrt(abs(np.linalg.det(pair.frame)))
    widths = [mole.diameter_px / scale for mole, scale in ((pair.before, 1), (pair.after, zoom)) if mole]
    here, there = ((mole.x, mole.y) if mole else pair.place or (0, 0) for mole in (pair.before, pair.after))
    side = crop_side(max(widths), comparison.before.photo)
    return crop(comparison.before.photo, here, side), crop(comparison.after.photo, there, side, pair.frame)
