"""`skin-head`: find skin against any background, and tell a palm from the back of a hand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, cast

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from cutis import cores
from cutis.arrays import Array, Mask, Pixels
from cutis.learn import bundled
from cutis.learn.data.case import Case, Cases
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.model_file import pack, unpack
from cutis.learn.odds import expit
from cutis.learn.outline import Outline
from cutis.learn.patches import fit_patch_head, patch_grid, patch_logits, share_of
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.photo.resample import fitted_size, resize, resize_mask
from cutis.progress import track
from cutis.skin.views import varied

WORKING_PX = 640
_BINS = 32


@dataclass(frozen=True, eq=False)
class Skin:
    """The skin of one photo, in a window about it."""

    photo: Photo
    outline: Outline
    pixels: Pixels
    """The window, at the size of the outline's field."""
    cached: bool = False

    @classmethod
    def given(cls, photo: Photo, mask: Mask, cached: bool = False) -> "Skin":
        window = _about(Outline.from_mask(mask))
        pixels = _view(photo, window)
        field = resize_mask(mask[window.slices], pixels.shape[1], pixels.shape[0]).astype(np.uint8) * 255
        return cls(photo, Outline(photo.frame, window, field), pixels, cached)

    @classmethod
    def seen(cls, photo: Photo, outline: Outline, patches: Array) -> "Skin":
        """As it was found before."""
        skin = cls(photo, outline, _view(photo, outline.window))
        skin.__dict__["patches"] = patches
        return skin

    @property
    def mask(self) -> Mask:
        """Over `pixels`."""
        return self.outline.field > 127

    @cached_property
    def patches(self) -> Array:
        return patch_grid(self.pixels, self.cached)

    def with_field(self, field: Array) -> "Skin":
        """Another outline in the same window. The patches carry over, since they are costly."""
        changed = replace(self, outline=replace(self.outline, field=field))
        changed.__dict__["patches"] = self.patches
        return changed

    @property
    def mean_patch(self) -> Array:
        return mean_over(self.patches, self.mask)


def mean_over(patches: Array, mask: Mask) -> Array:
    weights = share_of(mask, patches).ravel() + 1e-6
    return np.asarray(weights @ patches.reshape(len(weights), -1) / weights.sum())


@dataclass(frozen=True)
class SkinFinder(Model):
    head: Array
    side_head: Array
    classes: Sequence[str] = ()

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        return Prediction(outline=self.find(photo).outline)

    def predict_case(self, case: Case) -> Prediction:
        return Prediction(outline=self.find(case.photo(), cached=True).outline)

    def find(self, photo: Photo, cached: bool = False) -> Skin:
        """Look at the whole photo, and again from close up if the skin fills little of it."""
        skin = self._look(photo, photo.frame, cached)
        window = _about(skin.outline)
        return skin if window == photo.frame else self._look(photo, window, cached)

    def glance(self, photo: Photo, patches: int = 144) -> Array:
        """The chance of skin on a coarse grid over the whole photo, for a quarter of the work."""
        return np.asarray(expit(patch_logits(self.head, patch_grid(_view(photo, photo.frame), count=patches))))

    def side(self, skin: Skin) -> str | None:
        """`palm` or `back`, or None in doubt. Meant for a whole hand."""
        odds = float(patch_logits(self.side_head, skin.mean_patch))
        return None if abs(odds) < 1.5 else "palm" if odds > 0 else "back"

    def _look(self, photo: Photo, window: Box, cached: bool) -> Skin:
        skin = Skin(photo, Outline(photo.frame, window, np.zeros((1, 1), np.uint8)), _view(photo, window), cached)
        return skin.with_field(Outline.field_of(sharpened(patch_logits(self.head, skin.patches), skin.pixels)))

    def parts(self) -> dict[str, bytes]:
        return {"skin.npz": pack(head=self.head, side_head=self.side_head)}


@dataclass(frozen=True)
class SkinHead(Method):
    """Its masks are of skin. A `side` column of `palm` and `back` teaches it the side too."""

    views: int = 2
    outlines: ClassVar[bool] = True

    def fit(self, cases: Cases, seed: int = 0) -> SkinFinder:
        def describe(case: Case) -> list[tuple[Array, Array, Array]]:
            pixels = case.photo().view(longest=WORKING_PX)
            mask = resize_mask(case.mask(), pixels.shape[1], pixels.shape[0])
            rng = np.random.default_rng(int(pixels.sum()))
            views = [(pixels, mask)]
            views += [varied(rng, pixels, mask, mask, np.exp(rng.uniform(0, 0.7)))[:2] for _ in range(self.views - 1)]
            described = []
            for view, skin in views:
                grid = patch_grid(view, cached=True)
                shares = share_of(skin, grid).ravel()
                kept = rng.choice(len(shares), 150, replace=False)
                described.append((grid.reshape(len(shares), -1)[kept], shares[kept], mean_over(grid, skin)))
            return described

        described = list(track(cores.map_ordered(describe, cases), "Describing photos", len(cases)))
        rows, shares, _ = zip(*(view for views in described for view in views), strict=True)
        head = fit_patch_head(rows, shares, [np.ones(len(part)) for part in shares], strength=4)
        sided = [
            (mean[None], np.array([case.columns["side"] == "palm"]), np.ones(1))
            for case, views in zip(cases, described, strict=True)
            for *_, mean in views
            if case.columns.get("side") in ("palm", "back")
        ]
        both = len({palm.item() for _, palm, _ in sided}) == 2
        if not both:
            return SkinFinder(head, 0 * head)
        means, palms, weights = zip(*sided, strict=True)
        return SkinFinder(head, fit_patch_head(means, palms, weights, strength=30))

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> SkinFinder:
        arrays = unpack(parts["skin.npz"])
        return SkinFinder(arrays["head"], arrays["side_head"])


def skin_finder() -> SkinFinder:
    return cast(SkinFinder, bundled.model("skin", SkinHead))


def _view(photo: Photo, window: Box) -> Pixels:
    size = fitted_size(window.width * WORKING_PX, window.height * WORKING_PX, WORKING_PX)
    return resize(photo.view(window, longest=WORKING_PX), *size)


def _about(outline: Outline) -> Box:
    """The skin's box with a margin, or the whole frame where that would be most of it."""
    frame, box = outline.frame, outline.box
    margin = max(4, box.extent // 14)
    left, top = max(box.left - margin, 0), max(box.top - margin, 0)
    window = Box(left, top, min(box.right + margin, frame.right), min(box.bottom + margin, frame.bottom))
    return window if box.extent and window.width * window.height < 0.65 * frame.width * frame.height else frame


def sharpened(coarse: Array, pixels: Pixels) -> Array:
    """Patches say where skin is; this photo's own colours of skin and background then place the edge.

    No colour is skin in advance, so every skin tone is treated alike. Deep inside the skin the
    patches outvote the colours, which keeps dark creases and sores in.
    """
    size = pixels.shape[1], pixels.shape[0]
    logits = cv2.resize(coarse.clip(-6, 6), size, interpolation=cv2.INTER_CUBIC)
    lab = cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab).astype(np.int16)
    cells = (np.clip((lab - (0, 88, 88)) * (1, 2.5, 2.5), 0, 255).astype(np.intp) * _BINS >> 8) @ (_BINS**2, _BINS, 1)
    near_edge = cv2.dilate((coarse < 1).astype(np.uint8), np.ones((3, 3))) * cv2.dilate(
        (coarse > -1).astype(np.uint8), np.ones((3, 3))
    )
    trust = cv2.resize(near_edge.astype(np.float32), size, interpolation=cv2.INTER_LINEAR)
    result = logits
    for _ in range(2):
        chance = expit(result[::2, ::2])
        densities = [_density(cells[::2, ::2], weights**4) for weights in (chance, 1 - chance)]
        evidence = np.log(densities[0] / densities[1]).clip(-6, 6).astype(np.float32)[cells]
        result = cv2.GaussianBlur(logits * (1 - 0.3 * trust) + 1.2 * trust * evidence, (0, 0), 1.2)
    return result


def _density(cells: Array, weights: Array) -> Array:
    counts = np.bincount(cells.ravel(), weights.ravel(), _BINS**3).reshape((_BINS,) * 3)
    return np.asarray(gaussian_filter(counts, (1.2, 0.7, 0.7)).ravel() / (counts.sum() + 50) + 1e-6)
