"""Keep the embeddings of training photos, so that a second run takes seconds."""

import hashlib
from contextlib import suppress
from pathlib import Path

import numpy as np

from cutis import cores
from cutis.arrays import Array, Pixels
from cutis.files import cache_folder, replacing
from cutis.learn import augment, backbone
from cutis.learn.data.case import Case, Cases
from cutis.photo.resample import resize
from cutis.progress import track

VIEW_PX = 2 * backbone.SIZE


def summaries(cases: Cases, views: int = 1) -> Array:
    """(cases, views, 1152). View 0 is the photo as it is; the others stand in for other cameras."""
    found = cores.map_ordered(lambda case: [summary(case, view) for view in range(views)], cases)
    return np.array(list(track(found, "Describing photos", len(cases))))


def summary(case: Case, view: int = 0) -> Array:
    if ("summary", view) not in case.memo:
        pixels = _varied(case.photo().view(longest=VIEW_PX), view)
        path = _cache_path(pixels)
        try:
            case.memo["summary", view] = np.load(path)
        except (OSError, EOFError, ValueError):  # not there, or cut off by a power cut
            case.memo["summary", view] = found = backbone.summarise(pixels)
            # Windows will not replace the file while a twin of this photo has it open.
            with suppress(PermissionError), replacing(path) as temporary:
                np.save(temporary, found)
    return np.asarray(case.memo["summary", view])


def _cache_path(pixels: Pixels) -> Path:
    """Keyed by the pixels themselves, so that an edited photo is never stale."""
    key = hashlib.sha256(f"{backbone.WEIGHTS.sha256}{pixels.shape}".encode() + pixels.tobytes()).hexdigest()
    return cache_folder() / "summaries" / key[:2] / f"{key}.npy"


def _varied(pixels: Pixels, view: int) -> Pixels:
    if view == 0:
        return pixels
    rng = np.random.default_rng([view, int(pixels.sum())])
    size = backbone.SIZE
    zoom = rng.uniform(1.3, 1.8) if view % 2 else rng.uniform(1.0, 1.2)
    centre = np.full(2, 0.5) + rng.normal(0, 0.02, 2)
    pixels = augment.warp(pixels, augment.random_framing(rng, pixels.shape, size, zoom, centre, upright=True), size)
    if view % 4 == 2:  # so that sharpness cannot give away a photo's source, and with it its class
        pixels = resize(resize(pixels, size // 2, size // 2), size, size)
    return augment.change_camera(rng, pixels, strength=0.7)
