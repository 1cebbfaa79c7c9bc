"""Plant moles on drawn or real skin."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Mask, Pixels
from cutis.photo.box import Box
from cutis.synthetic.lesions import SKIN_TONES, draw_lesion, draw_skin

_PATTERN_PX, _ACROSS_PX = 192, 80


@dataclass(frozen=True)
class Planted:
    x: float
    y: float
    diameter_px: float
    """That of a circle with the lesion's area."""
    pattern: Array = field(repr=False)
    darkness: float = 1.0


def pattern_of(pixels: Pixels, mask: Mask) -> Array:
    """The share of the light that a lesion leaves of the skin around it, cut out at a standard size."""
    zoom = _ACROSS_PX / np.sqrt(4 * mask.sum() / np.pi)
    matrix = np.column_stack([zoom * np.eye(2), (_PATTERN_PX - 1) / 2 - zoom * np.argwhere(mask).mean(axis=0)[::-1]])
    rim = (cv2.dilate(mask.astype(np.uint8), np.ones((int(16 / zoom) | 1,) * 2, np.uint8)) > 0) & ~mask
    absorbed = (1 - pixels / np.percentile(pixels[rim], 60, axis=0)).clip(0, 0.95)
    absorbed *= cv2.GaussianBlur(mask.astype(np.float32), (0, 0), 1.5 / zoom)[..., None]
    absorbed = cv2.GaussianBlur(absorbed.astype(np.float32), (0, 0), 0.4 / zoom)
    return 1 - cv2.warpAffine(absorbed, matrix, (_PATTERN_PX, _PATTERN_PX))


def drawn_patterns(count: int = 6) -> list[Array]:
    samples = [draw_lesion(seed, (160, 160), 16, 7, irregularity=0.1 + 0.04 * seed) for seed in range(count)]
    return [pattern_of(sample.pixels, sample.mask) ** (0.5 + 0.1 * (seed % 4)) for seed, sample in enumerate(samples)]


def scatter(
    rng: Generator, free: Mask, count: int, diameters_px: tuple[float, float], patterns: Sequence[Array]
) -> list[Planted]:
    """Up to `count` moles on the `free` skin, with room between them to grow."""
    room = cv2.distanceTransform(np.pad(free, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    moles: list[Planted] = []
    for _ in range(60 * count):
        x, y = rng.uniform(0, free.shape[::-1])
        diameter = float(np.exp(rng.uniform(*np.log(diameters_px))))
        apart = all(np.hypot(x - m.x, y - m.y) > 1.3 * (diameter + m.diameter_px) for m in moles)
        if len(moles) < count and apart and room[int(y), int(x)] > 1.2 * diameter:
            pattern = patterns[int(rng.integers(len(patterns)))]
            moles.append(Planted(x, y, diameter, np.rot90(pattern, int(rng.integers(4)))))
    return moles


def plant(skin: Pixels, moles: Iterable[Planted]) -> Pixels:
    planted, frame = skin.copy(), Box(0, 0, skin.shape[1], skin.shape[0])
    for mole in moles:
        zoom, x, y = mole.diameter_px / _ACROSS_PX, int(mole.x), int(mole.y)
        box = Box(x, y, x, y).window(zoom * _PATTERN_PX + 4, frame)
        corner = np.array([mole.x, mole.y]) - 0.5 - box[:2] - zoom * (_PATTERN_PX - 1) / 2
        absorbed = cv2.GaussianBlur(1 - mole.pattern**mole.darkness, (0, 0), max(0.5, 0.6 / zoom))
        absorbed = cv2.warpAffine(absorbed, np.column_stack([zoom * np.eye(2), corner]), (box.width, box.height))
        planted[box.slices] = planted[box.slices] * (1 - absorbed) + 0.5
    return planted


def draw_wide_skin(seed: int, size: tuple[int, int], px_per_mm: float, tone: str = "light") -> Pixels:
    """Skin with faint freckles and no moles."""
    rng = np.random.default_rng(seed)
    freckles = np.zeros(size[::-1], np.uint8)
    for x, y in rng.uniform(0, size, (int(size[0] * size[1] / px_per_mm**2 / 90), 2)):
        radius = rng.uniform(0.25, 0.6) * px_per_mm
        cv2.circle(freckles, (int(x * 16), int(y * 16)), int(radius * 16), rng.uniform(70, 220), -1, cv2.LINE_AA, 4)
    depth = cv2.GaussianBlur(freckles, (0, 0), 0.15 * px_per_mm + 0.3)[..., None] * np.float32(1 / 255)
    skin = draw_skin(rng, size, px_per_mm, SKIN_TONES[tone]) * (1 - depth * np.array([0.05, 0.09, 0.12], np.float32))
    return np.asarray(skin.clip(0, 255), np.uint8)


def draw_back(
    seed: int, size: tuple[int, int] = (1200, 900), count: int = 16, tone: str = "light"
) -> tuple[Pixels, list[Planted]]:
    """Freckled skin 24 cm wide, and moles of 3 to 7 mm to `plant` on its middle."""
    scale, free = size[0] / 240, np.zeros(size[::-1], bool)
    free[size[1] // 8 : -size[1] // 8, size[0] // 8 : -size[0] // 8] = True
    moles = scatter(np.random.default_rng(seed), free, count, (3 * scale, 7 * scale), drawn_patterns())
    return draw_wide_skin(seed, size, scale, tone), moles
