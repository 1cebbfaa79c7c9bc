"""The features of Di Leo et al. (2015) for one outlined lesion."""

import cv2
import numpy as np

from cutis.arrays import Array, Mask, Pixels
from cutis.features import shape
from cutis.features.colour import colour_histogram, histogram_statistics
from cutis.features.cooccurrence import cooccurrence_features
from cutis.lesions.highlights import highlights

BLOCKS = {"bhattacharyya": (0, 12), "intersection": (12, 524)}
"""The columns that have a distance of their own. The rest are Euclidean."""


def lesion_features(pixels: Pixels, mask: Mask) -> dict[str, Array]:
    """Each family of features by name, for a crop that shows the lesion and some skin around it."""
    matte = ~highlights(pixels, mask)
    lesion = mask & matte if (mask & matte).sum() >= 0.2 * mask.sum() else mask
    skin = ~mask & matte if (~mask & matte).any() else mask
    spaces = [pixels, cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL), cv2.cvtColor(pixels, cv2.COLOR_RGB2Lab)]
    spaces[1][..., 0] += 128  # skin's hue lies where the angle wraps around
    everything = np.dstack(spaces).reshape(-1, 9)
    inside = everything.compress(lesion.ravel(), axis=0)
    statistics = histogram_statistics(inside)
    around = np.array([cv2.mean(space, skin.view(np.uint8))[:3] for space in spaces]).ravel()
    ratios = (statistics[:, 0] + 1) / (around + 1)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    polygon = max(contours, key=len)[:, 0].astype(np.float32)
    if cv2.contourArea(polygon) < 4:  # a line or a dot has no shape of its own
        polygon = np.array([[0, 0], [2, 0], [2, 2], [0, 2]], np.float32)
    return {
        "colour_gaussian": np.r_[statistics[:3, 0], (np.cov(inside[:, :3].T, bias=True) + np.eye(3)).ravel()],
        "colour_histogram": colour_histogram(inside[:, :3]),
        "texture": np.ravel([cooccurrence_features(space, lesion) for space in spaces]),
        "shape": _shape(polygon),
        "asymmetry": np.array([*shape.asymmetry(polygon), _pigment_offset(grey, mask)]),
        "fourier": shape.fourier_descriptors(polygon),
        "colour_ratios": np.r_[ratios, ratios[:3] / ratios[:3].sum()],
        "invariant_moments": np.r_[_hu(mask.view(np.uint8)), _hu((255 - grey) * mask / 255)],
        "histogram_statistics": statistics.ravel(),
    }


def _shape(polygon: Array) -> Array:
    """Perimeter over area, form factor, fill of the smallest bounding box, eccentricity."""
    area, perimeter = cv2.contourArea(polygon), cv2.arcLength(polygon, closed=True)
    moments = cv2.moments(polygon)
    minor, major = np.linalg.eigvalsh([[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]])
    fill = area / np.prod(cv2.minAreaRect(polygon)[1])
    return np.array([perimeter / area, 4 * np.pi * area / perimeter**2, fill, np.sqrt(max(0, 1 - minor / major))])


def _pigment_offset(grey: Array, mask: Mask) -> float:
    """How far the centre of the pigment lies from the centre of the shape, over the shape's size."""
    plain, dark = cv2.moments(mask.view(np.uint8)), cv2.moments((256.0 - grey) * mask)
    shift = [dark[m] / dark["m00"] - plain[m] / plain["m00"] for m in ("m10", "m01")]
    return float(np.linalg.norm(shift) / np.sqrt(plain["m00"]))


def _hu(weights: Array) -> Array:
    return np.asarray(np.log(np.abs(cv2.HuMoments(cv2.moments(weights))[:, 0]) + 1e-15))
