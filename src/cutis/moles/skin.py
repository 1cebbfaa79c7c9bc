"""The skin of a wide photo, without the straps and hems that lie on it."""

from typing import cast

import cv2
import numpy as np

from cutis.arrays import Mask, Pixels
from cutis.learn import bundled
from cutis.learn.patches import patch_grid, patch_logits
from cutis.skin.finder import SkinFinder, SkinHead, sharpened

MASK_PX = 400
_PATCHES = 192
_HUE_REACH = 0.42
_DARKEST = 0.22


def skin_of(overview: Pixels) -> Mask:
    """For a view of about `MASK_PX`. What the skin encloses counts as skin, since it may be a lesion."""
    head = cast(SkinFinder, bundled.model("body", SkinHead)).head
    skin = sharpened(patch_logits(head, patch_grid(overview, count=_PATCHES)) + 1, overview) > 0
    if not skin.any():
        return skin
    logs = np.log(overview + np.float32(4))
    logs -= np.median(logs[skin][::7], axis=0)
    red, green, blue = logs.transpose(2, 0, 1)
    like_skin = (np.hypot(red - green, 0.7 * (green - blue)) < _HUE_REACH) & (green > np.log(_DARKEST))
    skin &= like_skin & (overview.min(axis=2) < 250)
    # A mole that touches a hem is brown, as cloth seldom is.
    brown = (red > green) & (red - green < green - blue + 0.1) & (green - blue < 1.2)
    skin |= brown & (cv2.morphologyEx(skin.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats((~skin).astype(np.uint8))
    left, top, width, height, area = boxes.T
    enclosed = (left > 0) & (top > 0) & (left + width < skin.shape[1]) & (top + height < skin.shape[0])
    compact = np.maximum(width, height) ** 2 < 5 * area + 30
    return np.asarray(skin | (enclosed & compact)[parts])
