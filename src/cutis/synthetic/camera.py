"""Photograph the same skin again: another pose, distance, light, focus and camera."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Pixels
from cutis.photo.card_finder import project
from cutis.photo.colour import from_linear, to_linear
from cutis.synthetic.lesions import noise


@dataclass(frozen=True, eq=False)
class Shot:
    pixels: Pixels
    to_source: Array
    waves: Array
    """How the skin bent: rows of a wave vector, a phase and a displacement."""

    def place(self, points: Array) -> Array:
        """Where points `[x, y]` of the source fall in this photo."""
        flat = points = np.asarray(points, float).reshape(-1, 2)
        for _ in range(12):
            flat = points - _bend(self.waves, flat)
        return project(np.linalg.inv(self.to_source), flat) if len(flat) else flat


def rephotograph(source: Pixels, rng: Generator, strength: float = 1.0, stray_hairs: int = 0) -> Shot:
    """At strength 1: turned by up to 30°, scaled 0.7 to 1.4, tilted, bent, and exposed by ±30%.

    Shading, white balance, tone curve, blur, noise and JPEG vary too. Past the source lies a grey backdrop.
    """
    size = source.shape[1], source.shape[0]
    extent, middle = max(size), np.divide(size, 2)
    zoom, angle = 1.41 ** (strength * rng.uniform(-1, 1)), strength * np.radians(rng.uniform(-30, 30))
    to_source = np.eye(3)
    to_source[:2, :2] = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) / zoom
    to_source[:2, :2] += strength * rng.normal(0, 0.03, (2, 2))
    to_source[2, :2] = strength * rng.uniform(-0.2, 0.2, 2) / extent
    to_source = _shift(middle + strength * rng.uniform(-0.05, 0.05, 2) * extent) @ to_source @ _shift(-middle)
    reach = strength * rng.normal(0, 0.004 * extent, (4, 2))
    waves = np.column_stack([rng.uniform(-7, 7, (4, 2)) / extent, rng.uniform(0, 7, 4), reach])
    coarse = [side // 8 for side in size]
    grid = np.dstack(np.meshgrid(*((np.arange(-1, n + 2) + 0.5) * 8 for n in coarse))).reshape(-1, 2)
    flat = project(to_source, grid)
    places = (flat + _bend(waves, flat) - 0.5).reshape(coarse[1] + 3, -1, 2).astype(np.float32)
    places = cv2.resize(places, None, fx=8, fy=8)[8 : 8 + size[1], 8 : 8 + size[0]]
    light = to_linear(_with_hairs(source, rng, stray_hairs))
    light = cv2.GaussianBlur(light, (0, 0), 0.3 / zoom)
    light = cv2.remap(light, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderValue=(0.1, 0.11, 0.12))
    light = np.asarray(cv2.GaussianBlur(light, (0, 0), 0.3 + strength * rng.uniform(0, 1.2)), np.float32)
    light *= (1 + strength * 0.08 * noise(rng, size, extent))[..., None]
    light *= ((1 + strength * rng.uniform(-0.3, 0.3)) * (1 + strength * rng.uniform(-0.06, 0.06, 3))).astype(np.float32)
    codes = from_linear(0.3 * cv2.pow(light / 0.3, 1 + strength * rng.uniform(-0.1, 0.1)))
    grain = rng.standard_normal((*codes.shape[:2], 1), np.float32) * rng.uniform(1, 3)
    noisy = (codes + grain + 0.5).clip(0, 255).astype(np.uint8)[..., ::-1]
    packed = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 96))])[1]
    return Shot(np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB)), to_source, waves)


def _shift(by: Array) -> Array:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def _bend(waves: Array, points: Array) -> Array:
    return np.asarray(np.sin(points @ waves[:, :2].T + waves[:, 2]) @ waves[:, 3:])


def _with_hairs(source: Pixels, rng: Generator, count: int) -> Pixels:
    """Hair lies differently in every photo."""
    if not count:
        return source
    hairs = np.zeros(source.shape[:2], np.uint8)
    for start in rng.uniform(0, hairs.shape[::-1], (count, 2)):
        angles = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.15, 14))
        path = start + np.cumsum(8 * np.c_[np.cos(angles), np.sin(angles)], axis=0)
        cv2.polylines(hairs, [path.astype(np.int32)], False, rng.uniform(50, 130), 1, cv2.LINE_AA)
    return np.asarray(source * (1 - hairs[..., None] / np.float32(255)), np.uint8)
