"""Draw things that are not skin, some of them skin-coloured, to teach and test the gate."""

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Pixels
from cutis.learn.augment import smooth_noise


def draw_object(seed: int, size: int = 256) -> Pixels:
    """Wood, cloth, tiles, print, fur or clutter, often with a dark spot that mimics a lesion."""
    rng = np.random.default_rng(seed)
    surface = (_wood, _cloth, _tiles, _print, _fur, _clutter)[seed % 6](rng, size)
    image = surface * (1 + 0.06 * smooth_noise(rng, size, 3)[..., None])
    image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1.2)).clip(0, 255).astype(np.uint8)
    if rng.random() < 0.6:
        axes = rng.integers(size // 16, size // 5, 2).tolist()
        cv2.ellipse(image, (size // 2, size // 2), axes, rng.uniform(0, 180), 0, 360, (_colour(rng) / 3).tolist(), -1)
    return image


def _colour(rng: Generator) -> Array:
    if rng.random() < 0.5:
        return rng.uniform(0, 255, 3)
    return np.asarray(rng.uniform(90, 240) * np.array([1, 0.8, 0.6]) ** rng.uniform(0.2, 1.5))


def _axes(rng: Generator, size: int) -> tuple[Array, Array]:
    angle = rng.uniform(0, np.pi)
    y, x = np.mgrid[:size, :size]
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def _wood(rng: Generator, size: int) -> Array:
    across = _axes(rng, size)[0] + rng.uniform(1, 12) * smooth_noise(rng, size, 4)
    rings = np.interp(across, np.linspace(-size, 2 * size, 200), rng.normal(0, rng.uniform(0.05, 0.2), 200))
    return np.asarray((1 + rings[..., None]) * rng.uniform(110, 220) * np.array([1, 0.72, 0.45]))


def _cloth(rng: Generator, size: int) -> Array:
    warp, weft = (np.sin(axis * rng.uniform(0.5, 1.6) + smooth_noise(rng, size, 9)) for axis in _axes(rng, size))
    return np.asarray((1 + rng.uniform(0.08, 0.3) * (warp + weft))[..., None] * _colour(rng))


def _tiles(rng: Generator, size: int) -> Array:
    rows, columns = (axis / rng.uniform(20, 90) for axis in _axes(rng, size))
    joint = (rows % 1 < 0.08) | ((columns + np.floor(rows) / 2) % 1 < 0.06)
    return np.asarray(np.where(joint[..., None], _colour(rng), _colour(rng)) * rng.normal(1, 0.04, (size, size, 1)))


def _print(rng: Generator, size: int) -> Array:
    page = np.full((size, size, 3), 128 + _colour(rng) / 2, np.uint8)
    scale, ink = rng.uniform(0.4, 2.5), (_colour(rng) / 3).tolist()
    for y in range(int(20 * scale), size, int(34 * scale)):
        cv2.putText(page, "".join(rng.choice(list("abcdefghk  mnoprstu0123"), 40)), (4, y), 0, scale, ink, 2)
    return page


def _fur(rng: Generator, size: int) -> Array:
    coat, lie = _colour(rng), rng.normal(0, 14, 2)
    fur = np.full((size, size, 3), coat / 2, np.uint8)
    for root in rng.uniform(0, size, (2500, 2)):
        tip = root + lie + rng.normal(0, 4, 2)
        cv2.line(
            fur,
            root.astype(int).tolist(),
            tip.astype(int).tolist(),
            (coat * rng.uniform(0.4, 1.2)).tolist(),
            1,
            cv2.LINE_AA,
        )
    return fur


def _clutter(rng: Generator, size: int) -> Array:
    scene = np.full((size, size, 3), _colour(rng), np.uint8)
    for _ in range(rng.integers(0, 60)):
        corners = rng.uniform(0, size, 2) + rng.normal(0, rng.uniform(8, 70), (rng.integers(3, 6), 2))
        cv2.fillPoly(scene, [corners.astype(np.int32)], _colour(rng).tolist(), cv2.LINE_AA)
    return scene
