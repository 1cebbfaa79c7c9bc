"""Glare on a lesion, which is no colour of its own."""

import cv2
import numpy as np

from cutis.arrays import Mask, Pixels


def highlights(pixels: Pixels, region: Mask) -> Mask:
    """Specular reflections: far brighter and far less saturated than the region's usual colour."""
    _, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    usual_saturation, usual_value = (np.median(channel[region][::4]) for channel in (saturation, value))
    shining = (value > max(204, usual_value + 20)) & (saturation < min(64, usual_saturation / 2))
    return cv2.dilate(shining.view(np.uint8), np.ones((3, 3), np.uint8)) > 0
