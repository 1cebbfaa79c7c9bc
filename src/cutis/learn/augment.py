"""Random changes that stand in for another camera, another light and another hand."""

from __future__ import annotations  # or they would import numpy.random into every command

import cv2
import numpy as np
from numpy.random import Generator

from cutis.arrays import Array, Pixels

DARK_SKIN = np.array([0.52, 0.42, 0.36])
"""Gains that take light skin to about the colour of dark skin."""


def random_framing(
    rng: Generator, shape: tuple[int, ...], size: int, zoom: float, centre: Array, upright: bool = False
) -> Array:
    """An affine map onto a `size` square, turned and mirrored at random.

    At zoom 1 the whole photo fills the square. `centre`, in fractions of the photo, lands in the
    middle. `upright` keeps to quarter turns, so that a photo's own edges stay edges.
    """
    height, width = shape[:2]
    angle = rng.integers(4) * np.pi / 2 if upright else rng.uniform(0, 2 * np.pi)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = (width / height) ** rng.uniform(-0.1, 0.6)
    scale = size * zoom / np.sqrt(width * height) * np.array([rng.choice([-1, 1]) / stretch, stretch])
    linear = rotation * scale
    return np.column_stack([linear, (size - 1) / 2 - linear @ (centre * (width - 1, height - 1))])


def warp(image: Array, framing: Array, size: int, border: int = cv2.BORDER_REFLECT_101) -> Array:
    shrink = 1 / np.sqrt(abs(np.linalg.det(framing[:, :2])))
    if shrink > 1.5:
        image = cv2.GaussianBlur(image, (0, 0), 0.4 * shrink)
    return cv2.warpAffine(image, framing, (size, size), flags=cv2.INTER_LINEAR, borderMode=border)


def reframe(rng: Generator, square: Pixels) -> Pixels:
    """A square image turned, mirrored, shifted and zoomed a little."""
    framing = random_framing(rng, square.shape, len(square), rng.uniform(0.95, 1.25), rng.normal(0.5, 0.04, 2))
    return warp(square, framing, len(square))


def smooth_noise(rng: Generator, size: int, cells: int) -> Array:
    coarse = rng.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def multiply(pixels: Pixels, field: Array) -> Pixels:
    field = field if field.ndim == 3 else cv2.cvtColor(field, cv2.COLOR_GRAY2RGB)
    return cv2.multiply(pixels, field, dtype=cv2.CV_8U)


def add_hair(rng: Generator, pixels: Pixels) -> Pixels:
    size = len(pixels)
    drawn = pixels.copy()
    shade = rng.uniform(10, 90) if rng.random() < 0.8 else rng.uniform(170, 240)
    steps = np.linspace(0, 1, 12)[:, None]
    for _ in range(rng.integers(1, 22)):
        start = rng.uniform(0, size, 2)
        run, bend = rng.normal(0, 0.5 * size, 2), rng.normal(0, 0.25 * size, 2)
        curve = (start + run * (steps - 0.5) + bend * steps**2).astype(np.int32)
        cv2.polylines(drawn, [curve], False, (shade * 1.15, shade, shade * 0.9), 1, cv2.LINE_AA)
    opacity = rng.uniform(0.4, 0.95)
    return cv2.addWeighted(drawn, opacity, pixels, 1 - opacity, 0)


def add_pen_marks(rng: Generator, pixels: Pixels, centre: Array, radius: float) -> Pixels:
    """A ring or a few dots of ink, as clinicians draw around a lesion."""
    ink = np.zeros(pixels.shape[:2], np.uint8)
    thickness = int(rng.integers(1, 2 + len(pixels) // 30))
    axes = (radius * rng.uniform(1.2, 1.9, 2) + 2 * thickness).astype(int)
    tilt = rng.uniform(0, 360)
    arcs = [(0.0, rng.uniform(200, 400))]
    if rng.random() < 0.4:
        arcs = [(start, start + rng.uniform(2, 14)) for start in rng.uniform(0, 360, 4)]
    for start, end in arcs:
        cv2.ellipse(ink, centre.astype(int).tolist(), axes.tolist(), tilt, start, end, 255, thickness)
    inks = np.array([[0.35, 0.2, 0.65], [0.1, 0.35, 0.85], [0.2, 0.2, 0.28]], np.float32)
    cover = cv2.GaussianBlur(ink, (0, 0), 0.9).astype(np.float32) * np.float32(rng.uniform(0.4, 1) / 255)
    return multiply(pixels, 1 - cover[..., None] * (1 - inks[rng.integers(3)]))


def add_dark_corners(rng: Generator, pixels: Pixels, least_radius: float = 0.5) -> Pixels:
    axis = np.linspace(-0.5, 0.5, len(pixels), dtype=np.float32)
    distance = np.hypot(axis[:, None], axis * np.float32(rng.uniform(1, 1.2)))
    radius = rng.uniform(least_radius, max(least_radius, 0.7))
    return multiply(pixels, np.clip((radius - distance) / rng.uniform(0.01, 0.12) + 0.5, 0.03, 1))


def change_camera(rng: Generator, pixels: Pixels, strength: float = 1.0) -> Pixels:
    """Another white balance, exposure, tone curve, saturation, sharpness and compression."""
    size = len(pixels)
    saturation = np.exp(rng.normal(0, 0.17 * strength))
    mixing = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    pixels = cv2.transform(pixels, mixing)
    gains = np.exp(rng.normal(0, 0.06 * strength, 3) + rng.normal(-0.04, 0.1) * strength)
    middle = pixels[::8, ::8].mean() / 255
    levels = (np.arange(256)[:, None] / 255 / max(middle, 0.1)) ** np.exp(rng.normal(0, 0.17 * strength))
    curve = np.clip(levels * max(middle, 0.1) * gains * 255, 0, 255).astype(np.uint8)
    pixels = cv2.LUT(pixels, curve[None])
    if rng.random() < 0.3:
        pixels = multiply(pixels, 1 + smooth_noise(rng, size, 3) * np.float32(0.07 * strength))
    if rng.random() < 0.4:
        sharpening = rng.uniform(-1, 1.2)
        soft = cv2.GaussianBlur(pixels, (0, 0), rng.uniform(0.6, 1.3))
        pixels = cv2.addWeighted(pixels, 1 + sharpening, soft, -sharpening, 0)
    if rng.random() < 0.15:
        grain = rng.standard_normal((size, size), np.float32) * np.float32(rng.uniform(0.005, 0.03))
        pixels = multiply(pixels, 1 + grain)
    if rng.random() < 0.2:
        packed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))])[1]
        pixels = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return pixels
