"""The quality gate: what is wrong with a photo, and how to take a better one.

Every test is relative to the photo's own contrast or looks for clipping, so dark skin passes.
"""

from enum import Enum

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.photo.box import Box

SHORTEST_SIDE_PX = 96
_LEAST_SHARPNESS = 0.155
_ROUNDING_NOISE = 0.02


class Flaw(Enum):
    SMALL = f"The photo has too few pixels. Use the original, at least {SHORTEST_SIDE_PX} pixels each way."
    DARK = "The photo is too dark. Take it in daylight or under a bright lamp."
    COLOURLESS = "The photo has no colour. Take it in colour, with no filter."
    NO_SKIN = "No skin was recognised. Fill the frame with the lesion and the skin around it."
    NO_LESION = "No lesion was found. Put it in the middle of the frame, and move closer."
    FAR = "The lesion covers too few pixels. Move closer, until it spans a third of the frame."
    GLARE = "Glare hides the lesion. Turn off the flash, dry the skin, and use indirect light."
    BLURRED = "The photo is blurred. Hold still, tap the lesion to focus, and move back a little if it will not."

    @property
    def advice(self) -> str:
        return f"{self.value} If the lesion concerns you, see a doctor without waiting for a better photo."


def photo_flaw(frame: Box, overview: Pixels, shortest_side_px: int = SHORTEST_SIDE_PX) -> Flaw | None:
    """What can be told before any lesion is found."""
    if min(frame.width, frame.height) < shortest_side_px:
        return Flaw.SMALL
    sample = overview[::3, ::3].reshape(-1, 3)
    # The darkest skin, properly lit, still has a red channel well above this.
    if np.percentile(sample.max(axis=1), 95) < 45:
        return Flaw.DARK
    if np.percentile(np.ptp(sample, axis=1), 99.9) < 4:
        return Flaw.GLARE if np.median(sample) > 245 else Flaw.COLOURLESS
    return None


def lesion_flaw(pixels: Pixels, lesion: Mask) -> Flaw | None:
    """Judge the view that a classifier would get."""
    nearby = cv2.dilate(lesion.astype(np.uint8), np.ones((len(pixels) // 6 | 1,) * 2, np.uint8)) > 0
    red, green, blue = cv2.split(pixels)
    if np.percentile(cv2.max(cv2.max(red, green), blue)[nearby], 90) < 35:
        return Flaw.DARK
    burnt = cv2.inRange(pixels, (245,) * 3, (255,) * 3) > 0
    if burnt[lesion].mean() > 0.15 or burnt[nearby].mean() > 0.3 or _adjoining(burnt, lesion) > 0.5 * lesion.sum():
        return Flaw.GLARE
    return Flaw.BLURRED if is_blurred(pixels) else None


def _adjoining(burnt: Mask, lesion: Mask) -> int:
    """The area of the glare that touches the outline, which may then hold only the rim that it spares."""
    _, spots = cv2.connectedComponents(burnt.astype(np.uint8))
    touching = spots[cv2.dilate(lesion.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0]
    backdrop = np.concatenate([[0], spots[0], spots[-1], spots[:, 0], spots[:, -1]])
    return int(np.isin(spots, np.setdiff1d(touching, backdrop)).sum())


def is_blurred(pixels: Pixels) -> bool:
    """For a view of at most 224 pixels."""
    return min(pixels.shape[:2]) > 32 and sharpness(pixels) < _LEAST_SHARPNESS


def sharpness(pixels: Pixels) -> float:
    """Fine detail over coarse detail, along the direction where that is least (as after a shake)."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, coarse = cv2.GaussianBlur(grey, (0, 0), 0.8), cv2.GaussianBlur(grey, (0, 0), 3)
    ratios = []
    for step in np.array([(0, 1), (1, 0), (1, 1), (1, -1)]):
        detail = max(_bending(fine, step) - _ROUNDING_NOISE * (step @ step), 0) / (step @ step)
        ratios.append(np.sqrt(detail / (_bending(coarse, 4 * step) + 0.01)))
    return float(min(ratios))


def _bending(image: Array, step: Array) -> float:
    """The mean squared second difference along a step."""
    second = np.roll(image, step, (0, 1)) + np.roll(image, -step, (0, 1)) - 2 * image
    return float(np.mean(second[8:-8, 8:-8] ** 2))
