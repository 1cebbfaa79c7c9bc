"""The photos of hands that the skin and eczema models share."""

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes
from sets import load, set_aside
from subject import saved

from cutis.photo.colour import to_lab
from cutis.synthetic.hands import draw_hand
from cutis.synthetic.lesions import SKIN_TONES


def skin_on_white(case):
    """Model-labelled skin for `healthy-hands`: on its white board, the region with the hand's own hue."""
    lightness, a, b = cv2.split(cv2.GaussianBlur(to_lab(case.photo().pixels), (0, 0), 1))
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a))
    warm = (chroma > 8) & (hue > 5) & (hue < 85) & (lightness > 12)
    warm &= np.hypot(a - np.median(a[warm]), b - np.median(b[warm])) < 24
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(warm.astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    )
    return binary_fill_holes(regions == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax())


def healthy_hands():
    """One photo in two of half the people, to train on; and all of the others, to test on."""
    training, tested = set_aside(load("healthy-hands").cases, one_in=2)
    return training[::2], tested


def drawn_hands():
    """So that the demo's hands, and other smooth or featureless skin, are not beyond the models."""
    rng = np.random.default_rng(0)
    for seed in range(100, 115):
        backdrop = [(240, 240, 240), (20, 20, 20), *rng.integers(0, 256, (3, 3))][seed % 5]
        sample = draw_hand(seed, (400, 480), list(SKIN_TONES)[seed % 3], [((0, 0), seed % 4 * 9)], backdrop)
        case = saved(sample.pixels, f"hand-{seed}", "", f"hand-{seed}", "drawn")
        yield case.changed(read_mask=lambda *_, s=sample: s.eczema, read_skin=lambda *_, s=sample: s.skin)
