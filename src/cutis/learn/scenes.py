"""Training scenes for outlines: real photos reframed, and real lesions planted on other skin."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Pixels
from cutis.learn import augment
from cutis.photo.resample import resize, turn


@dataclass(frozen=True)
class Example:
    pixels: Pixels
    mask: Array  # uint8, 0 or 255

    @cached_property
    def box(self) -> tuple[int, ...]:
        return tuple(cv2.boundingRect(self.mask))

    @property
    def extent(self) -> int:
        return max(self.box[2:])

    @property
    def centre(self) -> Array:
        left, top, width, height = self.box
        return np.array([left + width / 2, top + height / 2]) / self.mask.shape[::-1]

    @cached_property
    def skin_colour(self) -> Array:
        ring = cv2.dilate(self.mask, np.ones((25, 25), np.uint8)) > self.mask
        return np.median(self.pixels[ring], axis=0) if ring.any() else np.zeros(3)

    @cached_property
    def can_be_planted(self) -> bool:
        """Whole, and clearly unlike its own skin."""
        if not 24 < self.extent < 0.8 * min(self.mask.shape) or self.skin_colour.min() < 40:
            return False
        inside = self.pixels[self.mask > 0].mean(axis=0)
        return bool(np.abs(np.log((inside + 1) / self.skin_colour)).max() > 0.2)

    def zoom_for(self, share: float) -> float:
        """The zoom at which the lesion spans this share of the scene."""
        return float(share * np.sqrt(self.mask.size) / self.extent)


class Scenes:
    """Draws scenes. `chances` weighs the examples; those with empty masks serve as bare skin."""

    def __init__(self, examples: list[Example], chances: Array, size: int) -> None:
        self._lesions = [example for example in examples if example.extent]
        self._bare = [example for example in examples if not example.extent]
        chances = chances[[example.extent > 0 for example in examples]]
        self._cumulative = np.cumsum(chances / chances.sum())
        self._size = size

    def draw(self, rng: Generator) -> tuple[Pixels, Array]:
        choice = rng.random()
        if choice < 0.7:
            pixels, mask = self._reframed(rng)
        else:
            pixels, mask = self._backdrop(rng), np.zeros((self._size,) * 2, np.uint8)
            for _ in range(0 if choice > 0.94 else rng.choice([1, 1, 1, 2, 3])):
                pixels, mask = self._plant(rng, pixels, mask)
        pixels = self._clutter(rng, pixels, mask)
        return augment.change_camera(rng, pixels, strength=rng.choice([0.3, 1.0])), mask

    def draw_plain(self, rng: Generator) -> tuple[Pixels, Array]:
        """Any photo, whole and barely changed: what most users will bring."""
        example = self._lesions[rng.integers(len(self._lesions))]
        view = int(rng.integers(8))
        pixels, mask = (turn(resize(part, self._size, self._size), view) for part in (example.pixels, example.mask))
        return augment.change_camera(rng, pixels, strength=0.3) if rng.random() < 0.5 else pixels, mask

    def _lesion(self, rng: Generator) -> Example:
        return self._lesions[min(int(np.searchsorted(self._cumulative, rng.random())), len(self._lesions) - 1)]

    def _reframed(self, rng: Generator) -> tuple[Pixels, Array]:
        example = self._lesion(rng)
        if whole := rng.random() < 0.6:
            zoom, centre = np.exp(rng.normal(0.03, 0.1)), 0.5 + rng.normal(0, 0.04, 2)
        else:
            share = rng.uniform(0.25, 0.65) if rng.random() < 0.9 else rng.uniform(0.65, 1.2)
            zoom = np.clip(example.zoom_for(share), 0.8, 4)
            centre = example.centre + rng.normal(0, 0.1 / zoom, 2)
        framing = augment.random_framing(rng, example.mask.shape, self._size, zoom, centre, upright=whole)
        return augment.warp(example.pixels, framing, self._size), augment.warp(example.mask, framing, self._size)

    def _backdrop(self, rng: Generator) -> Pixels:
        """A part of a photo with no lesion, or the corner of one with, mirrored to fill the scene."""
        for _ in range(8):
            if self._bare and rng.random() < 0.5:
                pixels = self._bare[rng.integers(len(self._bare))].pixels
                zoom, centre = np.exp(rng.uniform(0, 1.8)), rng.uniform(0.3, 0.7, 2)
            else:
                example = self._lesion(rng)
                side = int(min(example.mask.shape) * rng.uniform(0.22, 0.4))
                corner = np.s_[:: rng.choice([-1, 1]), :: rng.choice([-1, 1])]
                if example.mask[corner][: side + 12, : side + 12].any():
                    continue
                pixels = np.ascontiguousarray(example.pixels[corner][:side, :side])
                zoom, centre = rng.uniform(0.3, 1), np.full(2, 0.5)
            return augment.warp(pixels, augment.random_framing(rng, pixels.shape, self._size, zoom, centre), self._size)
        return np.full((self._size, self._size, 3), rng.uniform(0.7, 1.1) * np.array([215, 170, 145]), np.uint8)

    def _plant(self, rng: Generator, pixels: Pixels, mask: Array) -> tuple[Pixels, Array]:
        """Multiply the skin by a lesion's ratio to its own skin, which keeps the backdrop's light."""
        size = self._size
        share = float(np.exp(rng.uniform(np.log(0.04), np.log(0.55))))
        red, green, blue = pixels[::4, ::4].astype(int).transpose(2, 0, 1)
        free = ((red > green + 8) & (red > blue + 8) & (red > 50) & (mask[::4, ::4] == 0)).astype(np.uint8)
        room = cv2.distanceTransform(np.pad(free, 1), cv2.DIST_L2, 3)[1:-1, 1:-1] * 4
        share = min(share, 1.6 * float(room.max()) / size)
        if share < 0.035:
            return pixels, mask
        places = np.argwhere(room > 0.55 * share * size)
        place = places[rng.integers(len(places))][::-1] * 4
        example = self._lesion(rng)
        if rng.random() < 0.22 or not example.can_be_planted:
            example = _drawn_spot(rng) if rng.random() < 0.6 else example
        if not example.can_be_planted:
            return pixels, mask
        framing = augment.random_framing(rng, example.mask.shape, size, example.zoom_for(share), example.centre)
        framing[:, 2] += place - size / 2
        lesion = augment.warp(example.pixels, framing, size, cv2.BORDER_REPLICATE)
        outline = augment.warp(example.mask, framing, size, cv2.BORDER_CONSTANT)
        cover = cv2.GaussianBlur(outline.astype(np.float32), (0, 0), 0.5 + 0.03 * share * size)
        cover = np.minimum(cover / 110, 1)[..., None]
        ratio = lesion / example.skin_colour.astype(np.float32)
        return augment.multiply(pixels, 1 + cover * (ratio - 1)), np.maximum(mask, outline)

    def _clutter(self, rng: Generator, pixels: Pixels, mask: Array) -> Pixels:
        size = self._size
        if rng.random() < 0.12:
            darkening = augment.DARK_SKIN ** rng.uniform(0.4, 1.2)
            pixels = cv2.transform(pixels, np.diag(darkening))
        if rng.random() < 0.15:
            pixels = augment.multiply(pixels, np.exp(augment.smooth_noise(rng, size, 3) * np.float32(0.17)))
        if rng.random() < 0.12:
            pixels = augment.add_hair(rng, pixels)
        left, top, width, height = cv2.boundingRect(mask)
        if rng.random() < 0.1:
            centre = np.array([left + width / 2, top + height / 2]) if width else np.full(2, size / 2)
            pixels = augment.add_pen_marks(rng, pixels, centre, max(width, height, 20) / 2)
        if rng.random() < 0.1:
            rows, columns = np.nonzero(mask[::4, ::4])
            reach = np.hypot(rows * 4 / size - 0.5, columns * 4 / size - 0.5).max(initial=0)
            pixels = augment.add_dark_corners(rng, pixels, max(0.42, 1.2 * reach))
        return pixels


def _drawn_spot(rng: Generator) -> Example:
    """A spot whose edge is known exactly, since clinicians draw theirs with a margin."""
    angles = np.linspace(0, 2 * np.pi, 90)
    waves = sum(rng.normal(0, 0.12 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 9))
    radii = 36 * (1 + rng.choice([0, 1]) * waves)
    corners = 64 + radii[:, None] * np.c_[np.cos(angles), np.sin(angles) * rng.uniform(0.6, 1)]
    mask = cv2.fillPoly(np.zeros((128, 128), np.uint8), [corners.astype(np.int32)], 255)
    tint = np.array([0.6, 0.46, 0.42]) ** rng.uniform(0.5, 2.5) * np.exp(rng.normal(0, 0.08, 3))
    mottle = 1 + augment.smooth_noise(rng, 128, 9)[..., None] * rng.uniform(0, 0.12)
    cover = cv2.GaussianBlur(mask, (0, 0), rng.uniform(0.4, 2))[..., None] / 255
    return Example(np.clip(200 * (1 + cover * (tint * mottle - 1)), 0, 255).astype(np.uint8), mask)
