"""What Schnürle et al. compare their SVM with. They are for `evaluate`, and make no model file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np
from sklearn.metrics.pairwise import additive_chi2_kernel

from cutis.arrays import Array
from cutis.eczema.area_model import AreaMethod, AreaModel
from cutis.eczema.pixel_features import FEATURE_SETS, Scene
from cutis.eczema.samples import Describer, pixel_samples, stratified, textons_of, working_size
from cutis.eczema.svm import spread_out
from cutis.errors import UsageError
from cutis.features.moments import to_hsi
from cutis.learn.data.case import Cases
from cutis.skin.finder import Skin

_CHANNELS = ("R", "G", "B", "L", "a", "b", "H", "S", "I")


@dataclass(frozen=True)
class _Rule(AreaModel):
    decide: Callable[[Skin], Array]

    def logits(self, skin: Skin, side: str | None) -> Array:
        return np.where(self.decide(skin), np.float32(4), np.float32(-4))


class _Comparator(AreaMethod):
    makes_a_file: ClassVar[bool] = False


@dataclass(frozen=True)
class TrivialRule(_Comparator):
    """Marks this share of the pixels at random: a coin flip, everything or nothing."""

    share: float = 0.5

    def fit(self, cases: Cases, seed: int = 0) -> AreaModel:
        return _Rule(lambda skin: np.random.default_rng(seed).random(skin.mask.shape) < self.share)


@dataclass(frozen=True)
class ColourKMeans(_Comparator):
    """Two clusters of one channel in each photo; the one with the higher a* (the redder) is eczema."""

    channel: str = "a"

    def fit(self, cases: Cases, seed: int = 0) -> AreaModel:
        if self.channel not in _CHANNELS:
            raise UsageError(f'The channel "{self.channel}" is not one of {", ".join(_CHANNELS)}.')
        return _Rule(self._redder_cluster)

    def _redder_cluster(self, skin: Skin) -> Array:
        lab = cv2.cvtColor(skin.pixels, cv2.COLOR_RGB2Lab)
        values = np.dstack([skin.pixels, lab, to_hsi(skin.pixels)])[..., _CHANNELS.index(self.channel)]
        if not skin.mask.any():
            return skin.mask
        # In one dimension, Otsu's threshold is the best of all two-means clusterings.
        upper = values > cv2.threshold(values[skin.mask], 0, 255, cv2.THRESH_OTSU)[0]
        redness = [cv2.mean(lab[..., 1], (skin.mask & (upper == half)).astype(np.uint8))[0] for half in (False, True)]
        return np.asarray(upper == (redness[1] > redness[0]))


@dataclass(frozen=True)
class TextonKnn(_Comparator):
    """The nearest training window by χ² between texton histograms (Varma and Zisserman)."""

    patches: bool = False
    """Textons of raw 5×5 patches, not of MR8 responses."""
    window: int = 41
    pixels: int = 2000

    def fit(self, cases: Cases, seed: int = 0) -> AreaModel:
        size = working_size(cases)
        describer = Describer(FEATURE_SETS["T40"], size, self.window | 1, textons_of(cases, size, seed, self.patches))
        rows, labels = stratified(pixel_samples(cases, describer), self.pixels, seed)

        def nearest(skin: Skin) -> Array:
            scene = Scene.of(skin, size)
            grid, _ = describer.grid(describer.planes(scene))
            found = [labels[additive_chi2_kernel(line, rows).argmax(axis=1)] for line in grid]
            return spread_out(np.array(found, np.float32), describer.step, scene.skin.shape) > 0.5

        return _Rule(nearest)
