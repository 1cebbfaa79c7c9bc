"""The backbone's features for each small patch of an image, and linear heads on them."""

import hashlib
from collections.abc import Sequence

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.files import cache_folder, replacing
from cutis.learn import backbone
from cutis.learn.heads import fit_head
from cutis.photo.resample import resize

PATCHES = 24 * 24


def patch_grid(pixels: Pixels, cached: bool = False, count: int = PATCHES) -> Array:
    """(rows, columns, 384) for about `count` square patches. `cached` keeps it on disk, for training."""
    stretch = np.clip(np.sqrt(pixels.shape[1] / pixels.shape[0]), 1 / 3, 3)
    columns, rows = (round(np.sqrt(count) * factor) for factor in (stretch, 1 / stretch))
    pixels = resize(pixels, columns * backbone.PATCH, rows * backbone.PATCH)
    if not cached:
        return backbone.embed(pixels).patches.astype(np.float16).astype(np.float32)
    key = hashlib.sha256(f"{backbone.WEIGHTS.sha256}{pixels.shape}".encode() + pixels.tobytes()).hexdigest()
    if not (path := cache_folder() / "patches" / key[:2] / f"{key}.npy").exists():
        with replacing(path) as temporary:
            np.save(temporary, backbone.embed(pixels).patches.astype(np.float16))
    return np.load(path).astype(np.float32)


def share_of(mask: Mask, grid: Array) -> Array:
    """How much of each patch the mask covers."""
    return cv2.resize(mask.astype(np.float32), (grid.shape[1], grid.shape[0]), interpolation=cv2.INTER_AREA)


def fit_patch_head(rows: Sequence[Array], shares: Sequence[Array], weights: Sequence[Array], strength: float) -> Array:
    """Weights and, last, the bias of the log odds that a patch is in the mask."""
    labels = (np.concatenate(shares) > 0.5).astype(int)
    head = fit_head(np.concatenate(rows, dtype=np.float32)[:, None], labels, np.concatenate(weights), 2, strength)
    return np.asarray(head[:, 1] - head[:, 0])


def patch_logits(head: Array, features: Array) -> Array:
    return np.asarray(features @ head[:-1] + head[-1], np.float32)
