"""Resize and turn images."""

import cv2
import numpy as np

from cutis.arrays import Array, Mask


def resize(image: Array, width: int, height: int) -> Array:
    """Average when shrinking, so that hair and noise do not alias; interpolate when enlarging."""
    # OpenCV halves many times faster than it averages by an uneven factor.
    while image.shape[1] >= 4 * width and image.shape[0] >= 4 * height:
        if image.shape[0] % 2 or image.shape[1] % 2:
            break
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    shrinking = width <= image.shape[1] and height <= image.shape[0]
    method = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    if not shrinking and (width < image.shape[1] / 2 or height < image.shape[0] / 2):
        image = resize(image, min(width, image.shape[1]), min(height, image.shape[0]))
    return cv2.resize(image, (width, height), interpolation=method)


def fitted_size(width: float, height: float, longest: int) -> tuple[int, int]:
    """The size with the same shape whose longer side is at most `longest`."""
    factor = min(1.0, longest / max(width, height))
    return max(1, round(width * factor)), max(1, round(height * factor))


def shrink(image: Array, longest: int) -> Array:
    return resize(image, *fitted_size(image.shape[1], image.shape[0], longest))


def resize_mask(mask: Mask, width: int, height: int) -> Mask:
    return resize(mask.astype(np.uint8) * 255, width, height) > 127


def turn(image: Array, view: int) -> Array:
    """One of the eight turns and mirror images. Views 0 to 3 keep the shape and undo themselves."""
    turned = image[:: -1 if view in (1, 3, 5, 7) else 1, :: -1 if view in (1, 2, 5, 6) else 1]
    return np.ascontiguousarray(turned.swapaxes(0, 1) if view >= 4 else turned)
