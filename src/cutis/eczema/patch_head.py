"""`patch-head`: a linear head on the backbone's features of each patch of skin."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import binary_fill_holes

from cutis import cores
from cutis.arrays import Array, Mask
from cutis.eczema.area_model import AreaMethod, AreaModel, check_both_classes, skin_of, truth_in
from cutis.learn.data.case import Case, Cases
from cutis.learn.model_file import pack, unpack
from cutis.learn.patches import fit_patch_head, patch_grid, patch_logits, share_of
from cutis.learn.splits import assign_folds
from cutis.progress import track
from cutis.skin.finder import Skin, mean_over
from cutis.skin.views import varied

_PATCHES_A_VIEW = 160
_RELATIVE = 0.6
_BARE_SHARE = 0.2
"""Photos with no eczema give fewer patches: at full weight they teach the look of their source instead."""
_LEAST_PEAK = 0.8


@dataclass(frozen=True)
class PatchModel(AreaModel):
    head: Array

    def logits(self, skin: Skin, side: str | None) -> Array:
        shares = share_of(skin.mask, skin.patches)
        logits = _smoothed(patch_logits(self.head, _features(skin.patches, skin.mask)), shares)
        # A region that is nowhere convincing is more often a knuckle or a shadow.
        _, regions = cv2.connectedComponents((logits > 0).astype(np.uint8))
        convincing = np.isin(regions, regions[(logits > _LEAST_PEAK) & (shares > 0.5)])
        return np.where(convincing, logits, -np.abs(logits))

    def parts(self) -> dict[str, bytes]:
        return {"head.npz": pack(head=self.head)}


class _View(NamedTuple):
    features: Array
    skin: Array
    eczema: Array
    """Both as shares of each patch."""


@dataclass(frozen=True)
class PatchHead(AreaMethod):
    views: int = 4
    strength: float = 0.7

    def fit(self, cases: Cases, seed: int = 0) -> PatchModel:
        found = cores.map_ordered(lambda case: _views(case, max(self.views, 1)), cases)
        views = list(track(found, "Describing photos", len(cases)))
        affected = np.array([(own[0].eczema > 0.5).any() for own in views])
        check_both_classes(np.concatenate([own[0].eczema[own[0].skin > 0.5] > 0.5 for own in views]), cases)
        head = self._head(views, seed)
        groups = [case.group for case in cases]
        if len({group for group, has in zip(groups, affected, strict=True) if has}) >= 3:
            head[-1] -= self._threshold(views, assign_folds(affected, groups, 3, seed), seed)
        return PatchModel(head)

    def _head(self, views: Sequence[Sequence[_View]], seed: int) -> Array:
        rng = np.random.default_rng(seed)
        rows, shares, weights = [], [], []
        for view, bare in ((view, not own[0].eczema.any()) for own in views for view in own):
            count = round(_PATCHES_A_VIEW * (_BARE_SHARE if bare else 1))
            kept = rng.permutation(np.flatnonzero(view.skin.ravel() > 0.5))[:count]
            rows.append(view.features.reshape(view.skin.size, -1)[kept])
            shares.append(view.eczema.ravel()[kept] / view.skin.ravel()[kept])
            weights.append(np.abs(2 * shares[-1] - 1))  # a patch on the edge says little
        return fit_patch_head(rows, shares, weights, self.strength)

    def _threshold(self, views: Sequence[Sequence[_View]], folds: Array, seed: int) -> float:
        """The threshold at which held-out photos get as much eczema as they have, which keeps areas unbiased."""
        logits, skin, eczema = [], [], 0.0
        for fold in np.unique(folds):
            head = self._head([own for own, at in zip(views, folds, strict=True) if at != fold], seed)
            for view in (own[0] for own, at in zip(views, folds, strict=True) if at == fold):
                logits.append(_smoothed(patch_logits(head, view.features), view.skin).ravel())
                skin.append(view.skin.ravel())
                eczema += view.eczema.sum()
        weights = np.concatenate(skin)
        return float(
            np.quantile(np.concatenate(logits), 1 - eczema / weights.sum(), weights=weights, method="inverted_cdf")
        )

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> PatchModel:
        return PatchModel(unpack(parts["head.npz"])["head"])


def _features(patches: Array, skin: Mask) -> Array:
    """Partly relative to the photo's own skin: wholly, and a hand with eczema all over would show none."""
    return np.asarray(patches - _RELATIVE * mean_over(patches, skin))


def _smoothed(logits: Array, skin: Array) -> Array:
    """Over neighbouring patches of skin only, so that the background never pulls at the edge."""
    weights = skin**2 + np.float32(1e-4)
    return np.asarray(cv2.GaussianBlur(logits * weights, (0, 0), 0.7) / cv2.GaussianBlur(weights, (0, 0), 0.7))


def _views(case: Case, count: int) -> list[_View]:
    skin = skin_of(case)
    truth = truth_in(case, skin, skin.mask.shape) & skin.mask
    rng = np.random.default_rng(int(skin.pixels.sum()))
    # Eczema is mostly shown from close up and bare skin from afar, so each is also shown the other way.
    zooms = (0.55, 1.3) if truth.any() else (1.0, 2.6)
    # Holes in a skin mask are nails and rings, which are to be learned as no eczema.
    scenes = [(skin.pixels, binary_fill_holes(skin.mask), truth)]
    scenes += [varied(rng, *scenes[0], float(np.exp(rng.uniform(*np.log(zooms))))) for _ in range(count - 1)]
    grids = [patch_grid(pixels, cached=True) for pixels, _, _ in scenes]
    return [
        _View(_features(grid, mask).astype(np.float16), share_of(mask, grid), share_of(marked, grid))
        for grid, (_, mask, marked) in zip(grids, scenes, strict=True)
    ]
