"""Colour moments for the window around every pixel."""

import cv2
import numpy as np
from numba import njit

from cutis.arrays import Array, Mask, Pixels
from cutis.features.windows import over_windows


def dense_moments(image: Array, window: int = 41, mask: Mask | None = None, step: int = 1) -> Array:
    """Mean, standard deviation, skewness and kurtosis of each uint8 channel: float32 (H, W, 4 × channels).

    Only pixels in the image and the mask count; a window with none gives zeros. The moments are the
    population's, kurtosis is not the excess, and a flat window has 0 for both it and skewness.
    `step` gives only `[::step, ::step]`.

    >>> dense_moments(np.array([[0, 2]], np.uint8), window=3)[0, 0]
    array([1., 1., 0., 1.], dtype=float32)
    """
    channels = np.atleast_3d(image)
    return over_windows(_band, channels, window, mask, step, depth=4 * channels.shape[2])


def to_hsi(pixels: Pixels) -> Array:
    """Hue, saturation and intensity as uint8. Red is hue 128, so skin lies far from the wrap-around."""
    opponent = np.array([[-2, 1, 1], [0, -np.sqrt(3), np.sqrt(3)], [1 / 3, 1 / 3, 1 / 3]])
    x, y, intensity = cv2.split(cv2.transform(pixels.astype(np.float32), opponent))
    red, green, blue = cv2.split(pixels)
    least = cv2.min(cv2.min(red, green), blue)
    saturation = 255 - cv2.divide(least, intensity + np.float32(1e-6), scale=255, dtype=cv2.CV_8U)
    hue = cv2.convertScaleAbs(cv2.phase(x, y), alpha=255 / (2 * np.pi))
    return cv2.merge([hue, saturation, cv2.convertScaleAbs(intensity)])


@njit(cache=True, nogil=True)
def _band(image: Array, mask: Mask, first: int, radius: int, step: int, out: Array) -> None:
    """`columns` holds the sums of powers 0 to 4 over the window's rows. Integers keep them exact."""
    height, width, channels = image.shape
    columns = np.zeros((width, channels, 5), np.int64)
    sums = np.zeros((channels, 5), np.int64)
    powers = np.arange(256).reshape(-1, 1) ** np.arange(5)
    top = bottom = 0
    for row in range(len(out)):
        y = first + row * step
        new_top, new_bottom = max(y - radius, 0), min(y + radius + 1, height)
        for start, stop, table in ((bottom, new_bottom, powers), (top, new_top, -powers)):
            for line in range(start, stop):
                for x in range(width):
                    if mask[line, x]:
                        for channel in range(channels):
                            for power in range(5):
                                columns[x, channel, power] += table[image[line, x, channel], power]
        top, bottom = new_top, new_bottom
        sums[:] = 0
        for x in range(-radius, width):
            for column, sign in ((x + radius, 1), (x - radius - 1, -1)):
                if 0 <= column < width and columns[column, 0, 0]:
                    for channel in range(channels):
                        for power in range(5):
                            sums[channel, power] += sign * columns[column, channel, power]
            if x >= 0 and sums[0, 0] and x % step == 0:
                for channel in range(channels):
                    _describe(sums[channel], out[row, x // step, 4 * channel : 4 * channel + 4])


@njit(inline="always")
def _describe(sums: Array, out: Array) -> None:
    """The sums are first moved, still as integers, to about the mean, so that nothing large cancels."""
    n, s1, s2, s3, s4 = sums[0], sums[1], sums[2], sums[3], sums[4]
    c = np.int64(s1 / n + 0.5)
    d1 = (s1 - n * c) / n
    d2 = (s2 - 2 * c * s1 + n * c * c) / n
    d3 = (s3 - 3 * c * s2 + 3 * c * c * s1 - n * c**3) / n
    d4 = (s4 - 4 * c * s3 + 6 * c * c * s2 - 4 * c**3 * s1 + n * c**4) / n
    variance = d2 - d1 * d1
    out[0] = c + d1
    if variance > 0:
        out[1] = spread = np.sqrt(variance)
        out[2] = (d3 - 3 * d1 * d2 + 2 * d1**3) / (variance * spread)
        out[3] = (d4 - 4 * d1 * d3 + 6 * d1 * d1 * d2 - 3 * d1**4) / (variance * variance)
