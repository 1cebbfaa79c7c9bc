"""Draw skin, lesions and the card, as a camera would see them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Mask, Pixels
from cutis.features.shape import greatest_diameter
from cutis.photo import card
from cutis.photo.card_finder import project

SKIN_TONES = {"light": (226, 182, 160), "medium": (190, 138, 105), "dark": (104, 68, 50)}


@dataclass(frozen=True, eq=False)
class Sample:
    pixels: Pixels
    mask: Mask
    diameter_mm: float


def draw_lesion(
    seed: int = 0,
    size: tuple[int, int] = (640, 480),
    width_mm: float = 24.0,
    diameter_mm: float = 7.0,
    tone: str = "light",
    irregularity: float = 0.2,
    at_mm: tuple[float, float] = (0.0, 0.0),
    with_card: bool = False,
    tilt_degrees: float = 0.0,
) -> Sample:
    """A lesion `at_mm` from the middle of a photo that shows `width_mm` of skin.

    `irregularity` runs from 0, an even brown oval, to 1, ragged and many-coloured. The card lies
    in the middle of the photo with its circle cut out. A diameter of 0 gives bare skin.
    """
    rng = np.random.default_rng(seed)
    to_photo = _camera(rng, size, width_mm, tilt_degrees)
    px_per_mm = size[0] / width_mm
    image = draw_skin(rng, size, px_per_mm, SKIN_TONES[tone])
    mask = np.zeros(size[::-1], np.uint8)
    if diameter_mm:
        edge = project(to_photo, _edge(rng, irregularity) * diameter_mm + at_mm)
        cv2.fillPoly(mask, [np.rint((edge - 0.5) * 16).astype(np.int32)], 255, cv2.LINE_AA, shift=4)
        _pigment(rng, image, mask, diameter_mm * px_per_mm, irregularity)
    if with_card:
        _lay_card(image, to_photo, px_per_mm)
    image += rng.standard_normal((*mask.shape, 1), np.float32) * 1.5
    return Sample(image.clip(0, 255).astype(np.uint8), mask > 127, diameter_mm)


def _camera(rng: Generator, size: tuple[int, int], width_mm: float, tilt_degrees: float) -> Array:
    """The homography from the skin's millimetres to pixels, for a tilt about a random axis."""
    direction = rng.uniform(0, 2 * np.pi)
    rotation, _ = cv2.Rodrigues(np.radians(tilt_degrees) * np.array([np.cos(direction), np.sin(direction), 0]))
    lens = np.array([[size[0], 0, size[0] / 2], [0, size[0], size[1] / 2], [0, 0, 1]])
    return np.asarray(lens @ np.column_stack([rotation[:, :2], [0, 0, width_mm]]))


def noise(rng: Generator, size: tuple[int, int], grain_px: float) -> Array:
    cells = [int(side / max(grain_px, 1.5)) + 3 for side in size[::-1]]
    return cv2.resize(rng.standard_normal(cells, np.float32), size, interpolation=cv2.INTER_CUBIC)


def draw_skin(rng: Generator, size: tuple[int, int], px_per_mm: float, tone: tuple[int, int, int]) -> Array:
    furrows = sum(np.exp(-np.abs(noise(rng, size, mm * px_per_mm)) * 6) for mm in (0.45, 0.8))
    relief = 1.02 - 0.035 * furrows + 0.014 * noise(rng, size, 0.12 * px_per_mm)
    light = relief * (1 + 0.025 * noise(rng, size, size[0] / 2))
    blood = 0.009 * noise(rng, size, 1.5 * px_per_mm) + 0.008 * noise(rng, size, 5 * px_per_mm)
    return np.dstack([light * tone[0], light * (1 - blood) * tone[1], light * (1 - blood) * tone[2]])


def _edge(rng: Generator, irregularity: float) -> Array:
    """A closed outline whose greatest diameter is 1."""
    angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    waves = sum(rng.normal(0, 0.3 / k) * np.cos(k * angles + rng.uniform(0, 7)) for k in range(2, 14))
    edge = np.exp(irregularity * waves)[:, None] * np.c_[np.cos(angles), 0.85 * np.sin(angles)]
    return np.asarray(edge / greatest_diameter(edge))


def _pigment(rng: Generator, image: Array, mask: Array, diameter_px: float, irregularity: float) -> None:
    left, top, width, height = cv2.boundingRect(mask)
    pad = int(0.1 * diameter_px) + 2
    part = np.s_[max(top - pad, 0) : top + height + pad, max(left - pad, 0) : left + width + pad]
    cover = cv2.GaussianBlur(mask[part].astype(np.float32) / 255, (0, 0), 0.4 + 0.008 * diameter_px)
    size = (cover.shape[1], cover.shape[0])
    patches = (0.06 + 0.4 * irregularity) * noise(rng, size, diameter_px / 3)
    depth = (1 + 0.5 * irregularity) * np.exp(patches + 0.07 * noise(rng, size, diameter_px / 25))
    veil = irregularity * noise(rng, size, diameter_px / 2.5).clip(0, 1)
    absorbed = depth[..., None] * ((0.55, 0.85, 1.0) - veil[..., None] * (-0.1, 0.15, 0.4))
    image[part] *= 1 + cover[..., None] * (np.exp(-absorbed) - 1)


def _lay_card(image: Array, to_photo: Array, px_per_mm: float) -> None:
    printed = np.asarray(card.draw_card())
    paper = np.full_like(printed, 255)
    middle = (printed.shape[1] // 2, printed.shape[0] // 2)
    cv2.circle(paper, middle, round(card.WINDOW_RADIUS_MM * card.PX_PER_MM) + 2, 0, cv2.FILLED)
    layers = cv2.GaussianBlur(np.dstack([printed, paper]), (0, 0), 0.4 * card.PX_PER_MM / px_per_mm + 0.1)
    step = 1 / card.PX_PER_MM
    to_mm = [[step, 0, step / 2 - card.CENTRE_MM[0]], [0, step, step / 2 - card.CENTRE_MM[1]], [0, 0, 1]]
    to_centres = np.array([[1, 0, -0.5], [0, 1, -0.5], [0, 0, 1]])
    seen = cv2.warpPerspective(layers, to_centres @ to_photo @ to_mm, (image.shape[1], image.shape[0]))
    image += seen[..., 1:] / np.float32(255) * (20 + seen[..., :1] * np.float32(0.85) - image)
