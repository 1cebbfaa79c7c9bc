"""Draw outlines on photos, and encode pictures with no metadata."""

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize, resize_mask

CYAN, YELLOW = (0, 230, 255), (255, 230, 0)


def overlay(photo: Photo, window: Box, polygon: Array, longest: int) -> Pixels:
    size = fitted_size(window.width * 2, window.height * 2, longest)
    pixels = resize(photo.view(window, longest), *size)
    scale = np.array(size) / (window.width, window.height)
    corners = np.rint(((polygon - window[:2]) * scale - 0.5) * 16).astype(np.int32)
    return cv2.polylines(pixels, [corners], True, CYAN, 1 + max(pixels.shape) // 600, cv2.LINE_AA, shift=4)


def draw_mask(pixels: Pixels, mask: Mask, colour: tuple[int, int, int], fill: float = 0.0) -> Pixels:
    """Draw in place every edge of a mask that covers the same view, and tint its inside by `fill`."""
    fitted = resize_mask(mask, pixels.shape[1], pixels.shape[0])
    pixels[fitted] = pixels[fitted] * (1 - fill) + fill * np.array(colour)
    contours, _ = cv2.findContours(fitted.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(pixels, contours, -1, colour, 1, cv2.LINE_AA)


def encode(image: Array, suffix: str, quality: int = 85) -> bytes:
    """As `.png` or `.jpg`."""
    image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(suffix, image, [cv2.IMWRITE_JPEG_QUALITY, quality] if suffix == ".jpg" else [])[1].tobytes()
