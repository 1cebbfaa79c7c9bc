"""Textons: the MR8 filter bank, each pixel's nearest centre, and their histogram in every window."""

from collections.abc import Callable
from functools import cache

import cv2
import numpy as np
from numba import njit

from cutis import cores
from cutis.arrays import Array, Mask
from cutis.features.windows import over_windows

_RADIUS = 24
_TILE = 256
_KEPT = _TILE - 2 * _RADIUS
PATCH_SIDE = 5


def mr8_filters() -> Array:
    """The 38 filters, (38, 49, 49): edges, then bars, at 3 scales × 6 angles; a Gaussian; its Laplacian.

    Each has L1 norm 1, and all but the Gaussian have mean 0 (Varma and Zisserman, 2005).
    """
    y, x = np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1]
    filters = []
    for order in (1, 2):
        for sigma in (1, 2, 4):
            for angle in np.arange(6) * np.pi / 6:
                across = (x * np.cos(angle) + y * np.sin(angle)) / sigma
                along = (y * np.cos(angle) - x * np.sin(angle)) / (3 * sigma)
                filters.append((across if order == 1 else across**2 - 1) * np.exp(-(across**2 + along**2) / 2))
    spread = (x**2 + y**2) / 10**2
    bank = np.array([*filters, np.exp(-spread / 2), (spread - 2) * np.exp(-spread / 2)])
    bank -= bank.mean(axis=(1, 2), keepdims=True) * (np.arange(38) != 36)[:, None, None]
    return np.asarray(bank / np.abs(bank).sum(axis=(1, 2), keepdims=True))


def mr8_responses(grey: Array, mask: Mask | None = None) -> Array:
    """The 8 responses at each pixel, float32 (H, W, 8); zero off the mask.

    The image is standardised over the mask and is 0 elsewhere. An oriented filter gives its largest
    magnitude over the angles. Each vector of length L is then scaled by ln(1 + L / 0.03) / L.
    """
    return _by_tiles(grey, mask, _mr8, lambda rows: rows, np.zeros((*grey.shape, 8), np.float32))


def patch_responses(grey: Array, mask: Mask | None = None) -> Array:
    """As `mr8_responses`, with the raw 5×5 neighbourhood in place of the filters' responses."""
    return _by_tiles(grey, mask, _patches, lambda rows: rows, np.zeros((*grey.shape, PATCH_SIDE**2), np.float32))


def texton_map(grey: Array, centres: Array, mask: Mask | None = None) -> Array:
    """Each pixel's nearest centre, as uint8. Centres of 8 values are MR8's, and of 25 are patches'."""
    if len(centres) > 256 or centres.shape[1] not in (8, PATCH_SIDE**2):
        raise ValueError(f"Needs at most 256 centres of 8 or {PATCH_SIDE**2} values, not {centres.shape}.")
    centres = np.ascontiguousarray(centres, np.float32)
    respond = _mr8 if centres.shape[1] == 8 else _patches
    return _by_tiles(grey, mask, respond, lambda rows: _nearest(rows.T, centres), np.zeros(grey.shape, np.uint8))


def dense_histograms(labels: Array, count: int, window: int = 41, mask: Mask | None = None, step: int = 1) -> Array:
    """The share of each label among a window's pixels in the mask: float32 (H, W, count).

    >>> dense_histograms(np.array([[0, 1, 1, 1]], np.uint8), 2, window=7)[0, 0]
    array([0.25, 0.75], dtype=float32)
    """
    if np.ndim(labels) != 2 or np.max(labels, initial=0) >= count:
        raise ValueError(f"Labels must be (H, W) and below {count}.")
    return over_windows(_histogram_band, labels, window, mask, step, depth=count)


def dense_textons(grey: Array, centres: Array, window: int = 41, mask: Mask | None = None, step: int = 1) -> Array:
    """The texton histogram of each window: float32 (H, W, centres)."""
    return dense_histograms(texton_map(grey, centres, mask), len(centres), window, mask, step)


def _by_tiles(
    grey: Array, mask: Mask | None, respond: Callable[[Array], Array], finish: Callable[[Array], Array], out: Array
) -> Array:
    inside = np.ones(grey.shape, bool) if mask is None else np.asarray(mask, bool)
    if grey.ndim != 2 or inside.shape != grey.shape:
        raise ValueError(f"Needs an (H, W) image and a mask of that shape, not {grey.shape} and {inside.shape}.")
    mean, spread = (value.item() for value in cv2.meanStdDev(grey, mask=inside.astype(np.uint8)))

    def tile(corner: tuple[int, int]) -> None:
        y, x = corner
        kept = np.s_[y : y + _KEPT, x : x + _KEPT]
        if not (wanted := inside[kept]).any():
            return
        read = np.s_[max(y - _RADIUS, 0) : y + _KEPT + _RADIUS, max(x - _RADIUS, 0) : x + _KEPT + _RADIUS]
        values = (grey[read] - np.float32(mean)) * inside[read] / np.float32(spread or 1)
        padded = np.zeros((_TILE, _TILE), np.float32)
        padded[max(_RADIUS - y, 0) :, max(_RADIUS - x, 0) :][: values.shape[0], : values.shape[1]] = values
        responses = respond(padded)[:, : wanted.shape[0], : wanted.shape[1]]
        rows = responses.reshape(len(responses), -1).compress(wanted.ravel(), axis=1)
        length = np.sqrt(np.einsum("ij,ij->j", rows, rows)) + np.float32(1e-12)
        rows *= np.log1p(length / np.float32(0.03)) / length
        out[kept][wanted] = finish(rows.T)

    corners = [(y, x) for y in range(0, grey.shape[0], _KEPT) for x in range(0, grey.shape[1], _KEPT)]
    list(cores.map_ordered(tile, corners))
    return out


@cache
def _spectra() -> list[Array]:
    padded = np.pad(mr8_filters(), ((0, 0), (0, _TILE - 49), (0, _TILE - 49))).astype(np.float32)
    return [cv2.dft(one) for one in padded]


def _mr8(tile: Array) -> Array:
    spectrum = cv2.dft(tile) / np.float32(tile.size)
    responses = np.zeros((8, _KEPT, _KEPT), np.float32)
    for index, kernel in enumerate(_spectra()):
        product = cv2.mulSpectrums(spectrum, kernel, 0, conjB=True)
        response = cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT, nonzeroRows=_KEPT)[:_KEPT, :_KEPT]
        if index < 36:
            np.maximum(responses[index // 6], np.abs(response), out=responses[index // 6])
        else:
            responses[index - 30] = response
    return responses


def _patches(tile: Array) -> Array:
    offsets = range(_RADIUS - PATCH_SIDE // 2, _RADIUS + PATCH_SIDE // 2 + 1)
    return np.array([tile[y : y + _KEPT, x : x + _KEPT] for y in offsets for x in offsets])


@njit(cache=True, nogil=True)
def _nearest(responses: Array, centres: Array) -> Array:
    """`responses` is (values, pixels), and pixels go a few hundred at a time, so that the loops vectorise."""
    nearest = np.zeros(responses.shape[1], np.uint8)
    for start in range(0, len(nearest), 512):
        chosen = nearest[start : start + 512]
        best, distance = np.full(len(chosen), np.inf, np.float32), np.empty(len(chosen), np.float32)
        for index, centre in enumerate(centres):
            distance[:] = 0
            for axis, value in enumerate(centre):
                line = responses[axis, start : start + 512]
                for pixel in range(len(chosen)):
                    distance[pixel] += (line[pixel] - value) * (line[pixel] - value)
            for pixel in range(len(chosen)):
                closer = distance[pixel] < best[pixel]
                chosen[pixel] = index if closer else chosen[pixel]
                best[pixel] = distance[pixel] if closer else best[pixel]
    return nearest


@njit(cache=True, nogil=True)
def _histogram_band(labels: Array, mask: Mask, first: int, radius: int, step: int, out: Array) -> None:
    """`columns` holds each column's counts over the window's rows."""
    height, width = labels.shape
    count = out.shape[2]
    columns, counts = np.zeros((width, count), np.int32), np.zeros(count, np.int32)
    top = bottom = 0
    for row in range(len(out)):
        y = first + row * step
        new_top, new_bottom = max(y - radius, 0), min(y + radius + 1, height)
        for start, stop, sign in ((bottom, new_bottom, 1), (top, new_top, -1)):
            for line in range(start, stop):
                for x in range(width):
                    columns[x, labels[line, x]] += sign * mask[line, x]
        top, bottom = new_top, new_bottom
        counts[:] = 0
        for x in range(-radius, width):
            for column, sign in ((x + radius, 1), (x - radius - 1, -1)):
                if 0 <= column < width:
                    for label in range(count):
                        counts[label] += sign * columns[column, label]
            if x >= 0 and x % step == 0:
                total = max(counts.sum(), 1)
                for label in range(count):
                    out[row, x // step, label] = counts[label] / total
