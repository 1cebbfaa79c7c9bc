"""Draw outlines on photos, and encode pictures with no metadata."""

import cv2
import numpy as np

from cutis.arrays import Array, Pixels
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize

CYAN, YELLOW = (0, 230, 255), (255, 230, 0)


def overlay(photo: Photo, window: Box, polygon: Array, longest: int) -> Pixels:
    size = fitted_size(window.width * 2, window.height * 2, longest)
    return draw_outline(resize(photo.view(window, longest), *size), window, polygon, CYAN)


def draw_outline(pixels: Pixels, window: Box, polygon: Array, colour: tuple[int, int, int]) -> Pixels:
    """Draw in place on a view of `window`."""
    scale = np.array(pixels.shape[1::-1]) / (window.width, window.height)
    corners = np.rint(((polygon - window[:2]) * scale - 0.5) * 16).astype(np.int32)
    return cv2.polylines(pixels, [corners], True, colour, 1 + max(pixels.shape) // 600, cv2.LINE_AA, shift=4)


def encode(image: Array, suffix: str) -> bytes:
    """As `.png` or `.jpg`."""
    image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, image, [cv2.IMWRITE_JPEG_QUALITY, 85] if suffix == ".jpg" else [])[1].tobytes()
