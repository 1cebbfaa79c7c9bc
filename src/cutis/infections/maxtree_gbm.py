"""`maxtree-gbm`: gradient boosting on the attributes of connected components."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from cutis import cores
from cutis.arrays import Array, Pixels
from cutis.errors import UsageError
from cutis.infections import vectors
from cutis.infections.patches import Patches, PatchMethod, PatchModel, PatchSet, cut
from cutis.learn.boosting import Boosted
from cutis.learn.data.case import Cases
from cutis.learn.model import Prediction
from cutis.learn.model_file import pack, unpack, whole_number
from cutis.photo.box import Box
from cutis.photo.drawing import CYAN, draw_mask
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize
from cutis.progress import track

MAX_STACKED_PATCHES = 10_000
_VECTORS = {
    "spectra": (vectors.spectra_vector, vectors.paint_spectra),
    "stacked": (vectors.stacked_vector, vectors.paint_stacked),
}
_OVERLAY_PX = 480
_SHOWN_SHARE = 0.12


@dataclass(frozen=True)
class TreeModel(PatchModel):
    vector: str
    connectivity: int
    boosted: Boosted
    typical: Array
    """Each feature's median in training."""

    def logits(self, patches: Patches) -> Array:
        return self.boosted.logits(_describe(patches, self.vector, self.connectivity))

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        patches = cut(photo, self.most_patches)
        prediction = self.classify(patches)
        return replace(prediction, overlay=self._overlay(photo, patches, self.classes.index(prediction.label)))

    def _overlay(self, photo: Photo, patches: Patches, label: int) -> Pixels:
        """The photo with the components marked that spoke most for the class."""
        size = fitted_size(photo.width * _OVERLAY_PX, photo.height * _OVERLAY_PX, _OVERLAY_PX)
        rows = _describe(patches, self.vector, self.connectivity)
        # A class can also be chosen for what is missing, which no component can show.
        weights = self.boosted.contributions(rows, label).clip(0) * (rows > self.typical)
        heat, looks = np.zeros((2, *size[::-1]))
        for pixels, box, own in zip(patches.pixels, patches.boxes, weights, strict=True):
            part = Box(*np.rint(np.multiply(box, size[0] / photo.width)).astype(int)).slices
            painted = _VECTORS[self.vector][1](pixels, self.connectivity, own)
            heat[part] += cv2.resize(painted, heat[part].shape[::-1], interpolation=cv2.INTER_LINEAR)
            looks[part] += 1
        heat = cv2.GaussianBlur(heat / looks.clip(1), (0, 0), 2)
        marked = heat > max(np.quantile(heat, 1 - _SHOWN_SHARE), 0.15 * heat.max())
        return draw_mask(resize(photo.view(longest=_OVERLAY_PX), *size), marked, CYAN, fill=0.15)

    def parts(self) -> dict[str, bytes]:
        settings = {name: getattr(self, name) for name in ("most_patches", "sharpness", "vector", "connectivity")}
        return self.boosted.parts() | {
            "trees.json": json.dumps(settings).encode(),
            "trees.npz": pack(typical=self.typical),
        }


@dataclass(frozen=True)
class MaxTreeGbm(PatchMethod):
    vector: str = "spectra"
    connectivity: int = 4
    rate: float = 0.05
    trees: int = 2500
    """The most rounds; training stops sooner when held-out people gain no more."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vector not in _VECTORS or self.connectivity not in (4, 8) or not (0 < self.rate <= 1 <= self.trees):
            raise UsageError("`vector` is spectra or stacked, `connectivity` 4 or 8, `rate` 0 to 1, `trees` 1 or more.")

    def fit(self, cases: Cases, seed: int = 0) -> TreeModel:
        data = PatchSet.of(cases, self.patches, seed)
        if self.vector == "stacked" and len(data.photo_of) > MAX_STACKED_PATCHES:
            raise UsageError(f"`vector=stacked` takes {MAX_STACKED_PATCHES:,} patches, not {len(data.photo_of):,}.")
        described = cores.map_ordered(lambda patches: _describe(patches, self.vector, self.connectivity), data.patches)
        rows = np.concatenate(list(track(described, "Describing patches", len(cases))))
        boosted, logits = Boosted.fit(rows, data.labels, data.weights, data.folds, self.rate, self.trees, seed)
        sharpness, typical = data.sharpness(logits), np.median(rows, axis=0)
        return TreeModel(data.classes, self.patches, sharpness, self.vector, self.connectivity, boosted, typical)

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> TreeModel:
        typical, settings = unpack(parts["trees.npz"])["typical"], json.loads(parts["trees.json"])
        whole_number(settings["most_patches"], 0, 32)
        whole_number(settings["connectivity"], 4, 8)
        return TreeModel(classes, **settings, boosted=Boosted.load(parts), typical=typical)


def _describe(patches: Patches, vector: str, connectivity: int) -> Array:
    return np.array([_VECTORS[vector][0](pixels, connectivity) for pixels in patches.pixels])
