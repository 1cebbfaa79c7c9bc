"""The published pipeline: SIFT points, three filters, and a cluster flood-filled around each point.

After "An Intelligent System for Monitoring Skin Diseases".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from cutis.arrays import Array, Pixels
from cutis.photo.box import Box
from cutis.photo.model import Photo

MOST_PX = 4096
_GAMMA, _CONTRAST = 1.3, 60
_SAME_GREY = 18
_CROP, _LARGEST_FILL = 0.15, 0.3
_THINNEST = 0.3


@dataclass(frozen=True)
class Cluster:
    x: float
    y: float
    box: Box

    @property
    def diameter_px(self) -> int:
        return self.box.extent


def find_clusters(photo: Photo, empty_room: Sequence[Photo] = ()) -> list[Cluster]:
    """`empty_room` holds photos from the same camera with nobody in them."""
    pixels = photo.view(longest=MOST_PX)
    points, colours = _key_points(pixels)
    kept = _on_palette(colours)
    for room in empty_room:
        places, paints = _key_points(room.view(longest=MOST_PX))
        if len(places) and len(points):
            distances, nearest = KDTree(places).query(points)
            kept &= (distances > 3) | (np.abs(paints[nearest] - colours).max(axis=1) > 40)
    grey, frame = _simplified(pixels), Box(0, 0, pixels.shape[1], pixels.shape[0])
    taken, clusters, zoom = np.zeros(grey.shape, bool), [], photo.width / frame.width
    for x, y in points[kept].tolist():
        if not taken[y, x] and (box := _flood(grey, frame, x, y)):
            taken[box.slices] = True
            box = Box(*(round(zoom * side) for side in box))
            clusters.append(Cluster(*box.centre, box))
    return clusters


def _key_points(pixels: Pixels) -> tuple[Array, Array]:
    """The strongest first, with their colours."""
    found = sorted(cv2.SIFT.create().detect(pixels.mean(axis=2).astype(np.uint8)), key=lambda point: -point.response)
    points = np.array([point.pt for point in found]).reshape(-1, 2).astype(int)
    return points, pixels[points[:, 1], points[:, 0]].astype(int)


def _on_palette(colours: Array) -> Array:
    """From pink through brown to nearly black, as skin and its moles are."""
    red, green, blue = colours.T
    return np.asarray((red > green + 4) & (red > blue + 6) & (green > 0.3 * red) & (blue < green + 0.12 * red))


def _simplified(pixels: Pixels) -> Array:
    """Equations 10 to 12, clamped where the paper's modulo would turn white to black."""
    levels = 255 * (np.arange(256) / 255) ** _GAMMA
    levels = 259 * (_CONTRAST + 255) / (255 * (259 - _CONTRAST)) * (levels - 128) + 128
    return cv2.LUT(pixels.mean(axis=2).astype(np.uint8), levels.clip(0, 255).astype(np.uint8))


def _flood(grey: Array, frame: Box, x: int, y: int) -> Box | None:
    reach_x, reach_y = (max(2, round(_CROP * side / 2)) for side in frame[2:])
    crop = Box(max(x - reach_x, 0), max(y - reach_y, 0), min(x + reach_x, frame.right), min(y + reach_y, frame.bottom))
    filled = np.zeros((crop.height + 2, crop.width + 2), np.uint8)
    flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY | 1 << 8
    area, _, _, (left, top, width, height) = cv2.floodFill(
        grey[crop.slices].copy(), filled, (x - crop.left, y - crop.top), (0,), (_SAME_GREY,), (_SAME_GREY,), flags
    )
    if not 9 <= area <= _LARGEST_FILL * crop.width * crop.height:
        return None
    narrow, long = np.linalg.eigvalsh(np.cov(np.argwhere(filled[1:-1, 1:-1]).T))
    if narrow < _THINNEST**2 * long:
        return None
    return Box(crop.left + left, crop.top + top, crop.left + left + width, crop.top + top + height)
