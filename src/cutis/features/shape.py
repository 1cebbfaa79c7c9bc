"""Measures of a closed outline, given as (N, 2) points. All ignore position and rotation."""

import cv2
import numpy as np

from cutis.arrays import Array


def polygon_area(polygon: Array) -> float:
    x, y = (polygon - polygon.mean(axis=0)).T
    return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def greatest_diameter(polygon: Array) -> float:
    """The longest distance between two points of the outline, as a ruler would give it.

    >>> greatest_diameter(np.array([[0, 0], [4, 0], [4, 3], [0, 3]]))
    5.0
    """
    hull = cv2.convexHull(polygon.astype(np.float32))[:, 0].astype(float)
    return float(np.sqrt(((hull[:, None] - hull) ** 2).sum(axis=2).max()))


def asymmetry(polygon: Array) -> tuple[float, float]:
    """The share of the area that its mirror image leaves uncovered, about the long and short axes.

    0 for an ellipse or a rectangle; the limit is 1.
    """
    aligned = on_principal_axes(polygon)
    side = 256
    corners = aligned / np.abs(aligned).max() * (side / 2 - 2) + (side - 1) / 2
    shape = cv2.fillPoly(np.zeros((side, side), np.uint8), [np.rint(corners * 16).astype(np.int32)], 1, shift=4) > 0
    area = np.count_nonzero(shape)
    return 1 - np.count_nonzero(shape & shape[::-1]) / area, 1 - np.count_nonzero(shape & shape[:, ::-1]) / area


def border_irregularity(polygon: Array) -> float:
    """P² / 4πA: 1 for a circle, and more for a longer or more notched edge.

    The edge is first smoothed over a 400th of its length, so that pixel steps do not count.
    """
    spectrum = np.fft.fft(_evenly_spaced(polygon))
    cycles = np.fft.fftfreq(len(spectrum), 1 / len(spectrum))
    smooth = np.fft.ifft(spectrum * np.exp(-2 * (np.pi * cycles / 400) ** 2))
    perimeter = np.abs(smooth - np.roll(smooth, 1)).sum()
    return float(perimeter**2 / (4 * np.pi * polygon_area(np.c_[smooth.real, smooth.imag])))


def fourier_descriptors(polygon: Array, count: int = 10) -> Array:
    """Sizes of the first harmonics of the distance from the centre, over the mean distance."""
    points = _evenly_spaced(polygon)
    spectrum = np.abs(np.fft.rfft(np.abs(points - points.mean())))
    return np.asarray(spectrum[1 : count + 1] / spectrum[0])


def on_principal_axes(polygon: Array) -> Array:
    """Centred on its centroid, with the long axis along x."""
    centred = polygon - polygon.mean(axis=0)
    moments = cv2.moments(centred.astype(np.float32))
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    return np.asarray((centred - centroid) @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def _evenly_spaced(polygon: Array, count: int = 1024) -> Array:
    closed = np.vstack([polygon, polygon[:1]]) @ np.array([1, 1j])
    along = np.r_[0, np.cumsum(np.abs(np.diff(closed)))]
    return np.asarray(np.interp(np.arange(count) * along[-1] / count, along, closed))
