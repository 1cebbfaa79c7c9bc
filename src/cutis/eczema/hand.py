"""Divide a spread hand into the areas of HECSI, from its silhouette.

Lengths are in palm radii: the radius of the largest circle that fits the hand, about 4 cm.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter1d
from scipy.signal import find_peaks

from cutis.arrays import Array, Mask
from cutis.learn.outline import Outline

FINGERTIPS, FINGERS, BODY, WRIST = 1, 2, 3, 4
NAMED = {"fingertips": FINGERTIPS, "fingers": FINGERS, "hand": BODY, "wrist": WRIST}
# Typical proportions, thumb first. They vary less between photos of one hand than its creases and webs do.
_DIGIT_LENGTHS = np.array([1.3, 1.58, 1.74, 1.6, 1.28])
_TIP_LENGTHS = np.array([0.68, 0.55, 0.58, 0.56, 0.5])
_HAND_LENGTH, _WRIST_LENGTH = 4.0, 0.9
_RUNS_OFF = "The hand runs off the photo. Keep all of it in the frame, with the wrist."
_NOT_SPREAD = "Five separate digits do not show. Photograph one whole hand, flat, with the fingers spread."


@dataclass(frozen=True, eq=False)
class Hand:
    """The areas of a hand, or the reason that it has none."""

    reason: str = ""
    areas: Array | None = None
    """Over the skin's field: 0, `FINGERTIPS`, `FINGERS`, `BODY` (the palm or the back) or `WRIST`."""
    radius_px: float = 0.0
    thumb_clockwise: bool = False
    """Whether the thumb lies clockwise of the fingers, as on a right palm or a left back."""

    def which(self, side: str) -> str:
        return "right" if self.thumb_clockwise == (side == "palm") else "left"


def palm_radius_of(areas: Array) -> float:
    """From the size of the hand alone, for areas that were painted or stored."""
    return 0.3 * float(np.sqrt(np.count_nonzero(areas)))


def divide_hand(skin: Outline) -> Hand:
    count, regions, statistics, _ = cv2.connectedComponentsWithStats((skin.field > 127).astype(np.uint8))
    sizes = np.sort(statistics[1:, cv2.CC_STAT_AREA])
    if count == 1 or (count > 2 and sizes[-2] > 0.5 * sizes[-1]):
        return Hand(_NOT_SPREAD)
    hand = regions == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax()
    solid = binary_fill_holes(hand).astype(np.uint8)
    depth = cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    radius = float(depth.max())
    centre = np.argwhere(depth > 0.93 * radius).mean(axis=0)[::-1]
    tips = _tips(hand, centre, radius)
    if len(tips) == 5 and cv2.distanceTransform(solid, cv2.DIST_L2, 5).max() > 1.18 * radius:
        return Hand(_RUNS_OFF)  # the frame, not the hand, set the radius
    if len(tips) != 5:
        return Hand(_NOT_SPREAD)
    # The thumb is the digit at one end whose tip lies farther from its neighbour's.
    gaps = np.linalg.norm(np.diff(tips, axis=0), axis=1)
    thumb_clockwise = bool(gaps[-1] > gaps[0])
    tips = tips[::-1] if thumb_clockwise else tips
    reach = np.linalg.norm(tips - centre, axis=1) / radius
    if max(reach[0], reach[4]) > reach[1:4].min() + 0.15 or gaps.max() > max(gaps[0], gaps[-1]):
        return Hand(_NOT_SPREAD)
    if reach[2] < 2.15:
        return Hand("The fingers look bent. Photograph the hand flat, from straight above.")
    axis = tips[1:].mean(axis=0) - centre
    axis /= np.linalg.norm(axis)
    rows, columns = np.nonzero(hand)
    places = np.column_stack([columns, rows])
    from_tip = (tips[2] - places) @ axis / radius
    on_rim = (places.min(axis=1) == 0) | (rows == hand.shape[0] - 1) | (columns == hand.shape[1] - 1)
    if (on_rim & (from_tip < 0.8 * _HAND_LENGTH)).sum() > 0.5 * radius:
        return Hand(_RUNS_OFF)
    codes = np.select([from_tip < _HAND_LENGTH, from_tip < _HAND_LENGTH + _WRIST_LENGTH], [BODY, WRIST], 0)
    digits = _digits(places, tips, centre + 0.5 * radius * axis, centre - 0.8 * radius * axis, radius)
    codes = np.where(digits > 0, digits, codes)
    if (codes == WRIST).sum() < 0.5 * radius**2:  # under about a third of it
        codes[codes == WRIST] = 0
    areas = np.zeros(hand.shape, np.uint8)
    areas[rows, columns] = codes
    return Hand("", areas, radius, thumb_clockwise)


def _digits(places: Array, tips: Array, knuckles: Array, heel: Array, radius: float) -> Array:
    """Each place belongs to the nearest digit's line, and is on that digit if near enough to its tip."""
    roots = np.array([heel, *(0.75 * knuckles + 0.25 * heel + 0.2 * (tip - tips[1:].mean(axis=0)) for tip in tips[1:])])
    inward = (roots - tips) / np.linalg.norm(roots - tips, axis=1, keepdims=True)
    offsets = (places[:, None] - tips) / radius
    along = (offsets * inward).sum(axis=2)
    apart = np.linalg.norm(offsets - along.clip(0, _DIGIT_LENGTHS)[..., None] * inward, axis=2)
    nearest, every = apart.argmin(axis=1), np.arange(len(places))
    along, length = along[every, nearest], _DIGIT_LENGTHS[nearest]
    on_digit = (along < length) & (apart[every, nearest] < np.where(nearest == 0, 0.36, 0.5))
    return np.where(on_digit, np.where(along < _TIP_LENGTHS[nearest], FINGERTIPS, FINGERS), 0)


def _tips(hand: Mask, centre: Array, radius: float) -> Array:
    """The fingertips, clockwise: points of the outline, far from the palm, with little hand around them."""
    contours, _ = cv2.findContours(hand.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    points: Array = max(contours, key=len)[:, 0]
    offsets = (points - centre) @ np.array([1, 1j]) / radius
    points, offsets = (np.roll(values, -int(np.abs(offsets).argmin()), axis=0) for values in (points, offsets))
    small = cv2.resize(hand.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # A straight edge has half; a cut at the frame continues past it, and so is no tip.
    around = cv2.GaussianBlur(small, (0, 0), 0.08 * radius, borderType=cv2.BORDER_REPLICATE)
    filled = cv2.resize(around, (hand.shape[1], hand.shape[0]))[points[:, 1], points[:, 0]]
    pointed = gaussian_filter1d(-filled + 0.25 * np.abs(offsets), 0.04 * radius, mode="wrap")
    peaks, _ = find_peaks(pointed, prominence=0.05, distance=max(1, int(0.4 * radius)))
    peaks = peaks[(filled[peaks] < 0.44) & (np.abs(offsets[peaks]) > 1.25)]
    if len(peaks) < 5:
        return np.zeros((0, 2))
    # Fingers point one way together; the corners of a wrist or a sleeve point the other.
    ways = offsets[peaks] / np.abs(offsets[peaks])
    crowded = ways[np.argmax((np.abs(np.angle(ways[:, None] / ways)) < 0.75) @ np.abs(offsets[peaks]))]
    ahead = ways[np.abs(np.angle(ways / crowded)) < 0.75].sum()
    angles = np.angle(ways / ahead)
    # A painted nail leaves two points on one finger, and a ring or a watch adds a blunter one.
    chosen: list[int] = []
    for index in np.argsort(-pointed[peaks]):
        if abs(angles[index]) < 1.95 and (np.abs(offsets[peaks[chosen]] - offsets[peaks[index]]) > 0.34).all():
            chosen.append(index)
    return np.asarray(points[peaks[sorted(chosen[:5], key=angles.__getitem__)]])
