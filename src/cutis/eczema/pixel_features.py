"""The feature sets of Schnürle et al. (2017), for each pixel of a photo's skin."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.features.glcm import dense_glcm
from cutis.features.moments import dense_moments, to_hsi
from cutis.features.textons import dense_histograms, mr8_responses, patch_responses, texton_map
from cutis.photo.resample import fitted_size, resize
from cutis.skin.finder import Skin

TEXTONS = 40


class FeatureSet(NamedTuple):
    textons: bool
    moments: tuple[str, ...] = ()
    glcms: tuple[str, ...] = ()
    resampled: bool = False
    """Tomek links are removed and SMOTE is applied."""


_SPACES, _CHANNELS = ("rgb", "lab", "hsi"), ("grey", "lightness", "sobel")
FEATURE_SETS = {
    "T40": FeatureSet(True),
    "CM1/GLCM1": FeatureSet(False, ("rgb",), ("grey",)),
    "T40/CM1/GLCM2": FeatureSet(True, ("lab",), ("lightness", "sobel")),
    "T40/CM3/GLCM3": FeatureSet(True, _SPACES, _CHANNELS),
    "T40/CM3/GLCM3/TL/S": FeatureSet(True, _SPACES, _CHANNELS, True),
    "CM3/GLCM3/TL/S": FeatureSet(False, _SPACES, _CHANNELS, True),
}


@dataclass(frozen=True)
class Scene:
    """A photo's skin at a model's working scale."""

    pixels: Pixels
    skin: Mask

    @classmethod
    def of(cls, skin: Skin, size: int) -> "Scene":
        window = skin.outline.window
        shape = fitted_size(window.width * size, window.height * size, size)
        field = cv2.resize(skin.outline.field, shape, interpolation=cv2.INTER_LINEAR)
        return cls(resize(skin.photo.view(window, longest=size), *shape), field > 127)

    @property
    def grey(self) -> Array:
        return cv2.cvtColor(self.pixels, cv2.COLOR_RGB2GRAY)

    def responses(self, patches: bool = False) -> Array:
        return (patch_responses if patches else mr8_responses)(self.grey, self.skin)


@dataclass(frozen=True)
class Planes:
    """The images that windows are laid over. They are made once; features can then come in strips."""

    skin: Mask
    colours: Sequence[Array]
    channels: Sequence[Array]
    textons: Array | None

    @classmethod
    def of(cls, scene: Scene, features: FeatureSet, centres: Array) -> "Planes":
        grey, lab = scene.grey, cv2.cvtColor(scene.pixels, cv2.COLOR_RGB2Lab)
        slopes = [cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (0, 1)]
        # At the skin's very edge the slope is the background's, which must not count.
        sobel = cv2.convertScaleAbs(cv2.magnitude(slopes[0], slopes[1])) * cv2.erode(
            scene.skin.astype(np.uint8), np.ones((3, 3))
        )
        images = {"rgb": scene.pixels, "lab": lab, "grey": grey, "lightness": lab[..., 0], "sobel": sobel}
        colours = [to_hsi(scene.pixels) if name == "hsi" else images[name] for name in features.moments]
        textons = texton_map(grey, centres, scene.skin) if features.textons else None
        return cls(scene.skin, colours, [images[name] for name in features.glcms], textons)

    def features(self, window: int, step: int = 1, rows: slice = np.s_[:]) -> Array:
        """(rows, columns, features) at every `step`-th pixel of these rows, taken as a whole image."""
        skin = self.skin[rows]
        parts = [dense_moments(image[rows], window, skin, step) for image in self.colours]
        parts += [dense_glcm(channel[rows], window, skin, step) for channel in self.channels]
        if self.textons is not None:
            parts.append(dense_histograms(self.textons[rows], TEXTONS, window, skin, step))
        return np.concatenate(parts, axis=2)


def learn_textons(responses: Array, labels: Array, seed: int) -> Array:
    """Half of the centres from eczema's responses, and half from other skin's."""
    from sklearn.cluster import KMeans

    clusters = KMeans(TEXTONS // 2, n_init=1, max_iter=40, random_state=seed)
    groups = (np.resize(own := responses[labels == label], (max(len(own), TEXTONS), own.shape[1])) for label in (0, 1))
    return np.vstack([clusters.fit(group).cluster_centers_ for group in groups]).astype(np.float32)
