"""Bring a file's colours to sRGB, and sRGB to linear light and CIELAB."""

import io
from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageCms

from cutis.arrays import Array, Pixels

ToSrgb: TypeAlias = Callable[[Image.Image], Pixels]

# Red, green and blue chromaticities, all with a D65 white.
SRGB = ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060))
DISPLAY_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
REC_2020 = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
ADOBE_RGB = ((0.640, 0.330), (0.210, 0.710), (0.150, 0.060))
_D65 = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
_LEVELS = np.arange(256) / 255
_SRGB_CURVE = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_FINE_LEVELS = np.linspace(0, 1, 2**14)
_SRGB_CODES = np.rint(np.interp(_FINE_LEVELS, _SRGB_CURVE, _LEVELS) * 255).astype(np.uint8)
PQ, HLG = 16, 18  # the HDR transfer codes of ITU-T H.273


def to_linear(pixels: Pixels) -> Array:
    return _SRGB_CURVE.astype(np.float32)[pixels]


def from_linear(light: Array) -> Pixels:
    return _SRGB_CODES[(np.clip(light, 0, 1) * (len(_SRGB_CODES) - 1) + 0.5).astype(np.uint16)]


def to_lab(pixels: Pixels) -> Array:
    """CIELAB as float32, with L* from 0 to 100."""
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def rebalance(pixels: Pixels, gains: Array) -> Pixels:
    """Multiply each channel's linear light by its gain."""
    return cv2.LUT(pixels, from_linear(_SRGB_CURVE[:, None] * gains)[None])


def as_stored(image: Image.Image) -> Pixels:
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


@lru_cache(maxsize=16)
def from_profile(profile: bytes, mode: str) -> ToSrgb:
    """Convert through an ICC profile. Raises `ImageCms.PyCMSError` if it does not fit the mode."""
    target = ImageCms.createProfile("sRGB")
    # Without its one-pixel cache, a transform can be shared between threads.
    transform = ImageCms.buildTransform(
        io.BytesIO(profile),
        target,
        mode,
        "RGB",
        flags=ImageCms.Flags.NOCACHE,
    )

    def convert(image: Image.Image) -> Pixels:
        return np.asarray(transform.apply(image))

    if mode == "RGB":
        probe = np.stack(np.meshgrid(*[np.arange(0, 256, 51, dtype=np.uint8)] * 3), -1).reshape(1, -1, 3)
        if np.abs(convert(Image.fromarray(probe)).astype(int) - probe).max() <= 1:
            return as_stored
    return convert


def from_code_points(primaries: int, transfer: int) -> ToSrgb:
    """Convert from the H.273 codes that HEIC, AVIF and PNG may carry instead of a profile."""
    corners = {9: REC_2020, 11: DISPLAY_P3, 12: DISPLAY_P3}.get(primaries, SRGB)
    curve = {PQ: _pq_curve(), HLG: _hlg_curve(), 8: _LEVELS}.get(transfer, _SRGB_CURVE)
    return as_stored if corners is SRGB and curve is _SRGB_CURVE else _by_matrix(corners, curve)


def from_adobe_rgb() -> ToSrgb:
    return _by_matrix(ADOBE_RGB, _LEVELS ** (563 / 256))


def _by_matrix(corners: tuple[tuple[float, float], ...], curve: Array) -> ToSrgb:
    matrix = np.linalg.solve(_to_xyz(SRGB), _to_xyz(corners))
    table = curve.astype(np.float32)

    def convert(image: Image.Image) -> Pixels:
        stored = as_stored(image)
        strips = np.array_split(stored, 1 + len(stored) // 256)  # floats for 200 MP would not fit
        return np.concatenate([from_linear(cv2.transform(table[s], matrix)) for s in strips])

    return convert


def _to_xyz(corners: tuple[tuple[float, float], ...]) -> Array:
    columns = np.array([[x, y, 1 - x - y] for x, y in corners]).T
    return np.asarray(columns * np.linalg.solve(columns, _D65))


def _pq_curve() -> Array:
    """SMPTE ST 2084, with HDR reference white (203 cd/m²) as white."""
    root = _LEVELS ** (1 / 78.84375)
    ratio = np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return np.asarray(ratio ** (1 / 0.1593017578125) * 10000 / 203)


def _hlg_curve() -> Array:
    """Hybrid log-gamma, with the 75% signal as white."""
    upper = (np.exp((_LEVELS - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(_LEVELS <= 0.5, _LEVELS**2 / 3, upper) / 0.265
