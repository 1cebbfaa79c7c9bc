"""Measure a spot along rays from its middle, on the photo's own pixels.

The edge lies at half the spot's own contrast, so neither exposure nor skin tone moves it. A hair
spoils only some rays, and the others outvote them.

The kernels loop where an array expression would do, which halves the wait for the first compilation.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable

from cutis.arrays import Array, Mask, Pixels
from cutis.moles.blobs import PIGMENT

RAYS = 32
ANGLES = np.arange(RAYS) * 2 * np.pi / RAYS
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
_PER_RADIUS = 8
_STEPS, _RING, _CORE = 22, 16, 5
_SMALLEST_PX = 1.2
_RADII = 15  # their first column in the kernel's table


@dataclass(frozen=True, eq=False)
class Traces:
    """One row for each spot. Lengths are in the units of the frame that it was traced in."""

    centres: Array
    """Indices into the photo's pixels."""
    radius: Array
    """That of a circle with the same area."""
    contrast: Array
    """The share of the skin's brightness that the core lacks."""
    mass: Array
    """Contrast summed over the spot, which blur leaves as it is."""
    softness: Array
    """The edge's width from 30% to 70% of the contrast, over the radius."""
    clutter: Array
    """The unevenness of the skin around, in the units of `contrast`."""
    closed: Array
    """The share of rays that end on even skin."""
    core: Array
    """`contrast` in red, green and blue."""
    skin: Array
    """The colour of the skin around."""
    hidden: Array
    """The share of the outline that meets cloth, the backdrop or the photo's edge."""
    radii: Array

    def __getitem__(self, rows: Array | slice) -> "Traces":
        return Traces(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __add__(self, more: "Traces") -> "Traces":
        return Traces(*(np.concatenate([getattr(own, field.name) for own in (self, more)]) for field in fields(self)))

    def __len__(self) -> int:
        return len(self.radius)

    @property
    def clarity(self) -> Array:
        return np.asarray(self.contrast / (self.clutter + 0.004))

    def where(self, chosen: Array, other: "Traces") -> "Traces":
        """These rows where `chosen`, and elsewhere the other's."""
        pairs = ((getattr(self, field.name), getattr(other, field.name)) for field in fields(self))
        return Traces(*(np.where(chosen, own.T, theirs.T).T for own, theirs in pairs))


class Canvas(NamedTuple):
    levels: Sequence[Pixels]
    skin: Mask
    """Over the whole photo, at a small size."""


def trace(canvas: Canvas, centres: Array, radii: Array, frames: Array | None = None, rounds: int = 4) -> Traces:
    """Start from rough centres and radii, and settle them in `rounds`; with one round they stay.

    `frames` (N, 2, 2) take a step in another photo to the same step on the skin in this one.
    """
    levels, skin = canvas
    frames = np.tile(np.eye(2), (len(radii), 1, 1)) if frames is None else frames
    sizes = radii * np.sqrt(np.abs(np.linalg.det(frames)))
    chosen = np.clip(np.log2(sizes / 7 + 1e-9).astype(int), 0, len(levels) - 1)
    table = np.zeros((len(radii), _RADII + RAYS))
    for level in np.unique(chosen):
        rows, zoom = chosen == level, 2.0**level
        table[rows] = _trace(levels[level], skin, centres[rows] / zoom, radii[rows], frames[rows] / zoom, rounds)
        table[rows, :2] *= zoom
    radius, contrast, mass, softness, clutter, closed = table[:, 2:8].T
    core, around, hidden = table[:, 8:11], table[:, 11:14], table[:, 14]
    return Traces(
        table[:, :2], radius, contrast, mass, softness, clutter, closed, core, around, hidden, table[:, _RADII:]
    )


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _trace(image: Pixels, skin: Mask, centres: Array, radii: Array, frames: Array, rounds: int) -> Array:
    table = np.zeros((len(radii), _RADII + RAYS))
    colours, lack = np.empty((RAYS, _STEPS, 3), np.float32), np.empty((RAYS, _STEPS))
    spare, weights, edges, widths = np.empty(RAYS), np.empty(RAYS), np.empty(RAYS), np.empty(RAYS)
    ends = np.empty(RAYS, np.int64)
    for spot in range(len(radii)):
        x, y, radius, frame, row = centres[spot, 0], centres[spot, 1], radii[spot], frames[spot], table[spot]
        least = _SMALLEST_PX / np.sqrt(abs(frame[0, 0] * frame[1, 1] - frame[0, 1] * frame[1, 0]))
        for turn in range(rounds):
            _sample(image, x, y, frame, radius / _PER_RADIUS, colours)
            _ends(skin, image.shape, x, y, frame, radius / _PER_RADIUS, ends)
            whole = _paint_over(colours, ends, edges, spare)
            clutter = _against_skin(colours, lack, weights, spare) * RAYS / max(whole, RAYS / 3)
            for ray in range(RAYS):
                edges[ray] = _mean(lack, ray, 1, _CORE)
            contrast = _median(edges, RAYS, spare)
            row[0], row[1], row[2], row[3], row[6] = x, y, radius, contrast, clutter
            if contrast < 0.004:
                row[7] = 0
                break
            closed = _edges(lack, contrast, edges, widths)
            _mend(edges, spare, row[_RADII:])
            area, across, down = 0.0, 0.0, 0.0
            for ray in range(RAYS):
                row[_RADII + ray] *= radius / _PER_RADIUS
                area += row[_RADII + ray] ** 2 / RAYS
                across += row[_RADII + ray] ** 3 * DIRECTIONS[ray, 0] * (2 / 3 / RAYS)
                down += row[_RADII + ray] ** 3 * DIRECTIONS[ray, 1] * (2 / 3 / RAYS)
            row[2], row[7] = max(np.sqrt(area), least), closed
            if turn == rounds - 1:
                row[4] = np.pi * row[2] ** 2 * _profile_sum(lack, row[_RADII:], _PER_RADIUS / radius, edges, spare)
                row[5] = _median(widths, RAYS, spare) / _PER_RADIUS * radius / row[2]
                _colours(colours, weights, edges, spare, row[8:14])
                for ray in range(RAYS):
                    row[14] += (ends[ray] < min(1.5 * row[_RADII + ray] * _PER_RADIUS / radius + 1, _STEPS)) / RAYS
            x += (frame[0, 0] * across + frame[0, 1] * down) / area
            y += (frame[1, 0] * across + frame[1, 1] * down) / area
            radius = row[2]
    return table


@register_jitable(fastmath=True)
def _sample(image: Pixels, x: float, y: float, frame: Array, step: float, colours: Array) -> None:
    for ray in range(RAYS):
        dx = step * (frame[0, 0] * DIRECTIONS[ray, 0] + frame[0, 1] * DIRECTIONS[ray, 1])
        dy = step * (frame[1, 0] * DIRECTIONS[ray, 0] + frame[1, 1] * DIRECTIONS[ray, 1])
        for k in range(_STEPS):
            u, v = min(max(x + k * dx, 0), image.shape[1] - 1.001), min(max(y + k * dy, 0), image.shape[0] - 1.001)
            left, top, one = np.uint64(u), np.uint64(v), np.uint64(1)
            u, v = u - left, v - top
            for c in range(3):
                upper = (1 - u) * image[top, left, c] + u * image[top, left + one, c]
                lower = (1 - u) * image[top + one, left, c] + u * image[top + one, left + one, c]
                colours[ray, k, c] = 2 + upper + v * (lower - upper)


@register_jitable(fastmath=True)
def _ends(skin: Mask, shape: tuple[int, int, int], x: float, y: float, frame: Array, step: float, ends: Array) -> None:
    """How many steps each ray takes before it leaves the skin."""
    across, down = skin.shape[1] / shape[1], skin.shape[0] / shape[0]
    for ray in range(RAYS):
        dx = step * (frame[0, 0] * DIRECTIONS[ray, 0] + frame[0, 1] * DIRECTIONS[ray, 1])
        dy = step * (frame[1, 0] * DIRECTIONS[ray, 0] + frame[1, 1] * DIRECTIONS[ray, 1])
        ends[ray] = _STEPS
        for k in range(_CORE, _STEPS):
            u, v = (x + k * dx + 0.5) * across, (y + k * dy + 0.5) * down
            if not (0 <= u < skin.shape[1] and 0 <= v < skin.shape[0] and skin[int(v), int(u)]):
                ends[ray] = k
                break


@register_jitable(fastmath=True)
def _paint_over(colours: Array, ends: Array, values: Array, spare: Array) -> int:
    """Give what lies off the skin the colour of the skin that the other rays reach. Counts the rays all on skin."""
    whole, longest = 0, 0
    for ray in range(RAYS):
        whole, longest = whole + (ends[ray] == _STEPS), max(longest, ends[ray])
    for c in range(3 * (whole < RAYS)):
        count = 0
        for ray in range(RAYS):
            if ends[ray] >= longest - 3:
                values[count] = colours[ray, ends[ray] - 2, c]
                count += 1
        around = _median(values, count, spare)
        for ray in range(RAYS):
            colours[ray, ends[ray] :, c] = around
    return whole


@register_jitable(fastmath=True, error_model="numpy")
def _against_skin(colours: Array, lack: Array, weights: Array, spare: Array) -> float:
    """Fit a plane of brightness to the rays' ends, fill `lack` with the shortfall, and return the clutter."""
    ends, gaps = np.empty(RAYS), np.empty(RAYS)
    for ray in range(RAYS):
        for k in range(_STEPS):
            lack[ray, k] = (
                PIGMENT[0] * colours[ray, k, 0] + PIGMENT[1] * colours[ray, k, 1] + PIGMENT[2] * colours[ray, k, 2]
            )
        ends[ray] = _mean(lack, ray, _RING, _STEPS)
    level, across, down, spread = _median(ends, RAYS, spare), 0.0, 0.0, 0.0
    for _ in range(4):
        for ray in range(RAYS):
            gaps[ray] = abs(ends[ray] - level - across * DIRECTIONS[ray, 0] - down * DIRECTIONS[ray, 1])
        spread = 1.48 * _median(gaps, RAYS, spare)
        shift, tilt_x, tilt_y, total = 0.0, 0.0, 0.0, 1e-9
        for ray in range(RAYS):
            weights[ray] = max(0.0, 1 - (gaps[ray] / (3.5 * spread + 0.004 * level)) ** 2) ** 2
            pull = weights[ray] * (ends[ray] - level - across * DIRECTIONS[ray, 0] - down * DIRECTIONS[ray, 1])
            shift, tilt_x, tilt_y = shift + pull, tilt_x + pull * DIRECTIONS[ray, 0], tilt_y + pull * DIRECTIONS[ray, 1]
            total += weights[ray]
        level, across, down = level + shift / total, across + 1.6 * tilt_x / total, down + 1.6 * tilt_y / total
    for ray in range(RAYS):
        slope = (across * DIRECTIONS[ray, 0] + down * DIRECTIONS[ray, 1]) / ((_RING + _STEPS - 1) / 2)
        for k in range(_STEPS):
            lack[ray, k] = 1 - lack[ray, k] / max(level + slope * k, 1)
    # A steep slope is the side of a shadow or a limb, where a plane fits less well than it seems to.
    return (spread + 0.12 * np.hypot(across, down)) / max(level, 1)


@register_jitable(fastmath=True, error_model="numpy")
def _edges(lack: Array, contrast: float, edges: Array, widths: Array) -> float:
    """Each ray's edge, in steps, as the mean of its crossings from 30% to 70%, or −1 if it never ends."""
    closed = 0
    for ray in range(RAYS):
        inside, edge, width = 1.0, 0.5, 0.0
        for k in range(1, _STEPS):
            here = min(max((lack[ray, k] / contrast - 0.3) / 0.4, 0.0), 1.0)
            inside = min(inside, here) if k >= _CORE - 1 else 1.0  # a pale middle is not the edge
            edge, width = edge + inside, width + 6 * inside * (1 - inside)
        edges[ray], widths[ray] = edge if inside < 0.05 else -1, width
        closed += inside < 0.05
    return closed / RAYS


@register_jitable
def _mend(edges: Array, spare: Array, out: Array) -> None:
    """The median of each ray and its neighbours, without those that never end."""
    for ray in range(RAYS):
        count, reach = 0, 0
        while reach <= RAYS // 2 and (reach <= 2 or count < 2):
            for side in range(-reach, reach + 1, max(2 * reach, 1)):
                if edges[(ray + side) % RAYS] > 0:
                    out[ray] = spare[count] = edges[(ray + side) % RAYS]
                    count += 1
            reach += 1
        out[ray] = _median(spare, count, spare) if count else _PER_RADIUS


@register_jitable(fastmath=True)
def _profile_sum(lack: Array, radii: Array, to_steps: float, values: Array, spare: Array) -> float:
    """∫ 2u p(u) du out to 1.9 radii, where p is the median over the rays at u of each one's own radius."""
    total = 0.0
    for ring in range(9):
        u = 0.1 + 0.2 * ring
        for ray in range(RAYS):
            at = min(u * radii[ray] * to_steps, _STEPS - 1.001)
            values[ray] = lack[ray, int(at)] + (at - int(at)) * (lack[ray, int(at) + 1] - lack[ray, int(at)])
        total += 0.4 * u * _median(values, RAYS, spare)
    return total


@register_jitable(fastmath=True, error_model="numpy")
def _colours(colours: Array, weights: Array, values: Array, spare: Array, out: Array) -> None:
    for c in range(3):
        skin, total = 0.0, 1e-9
        for ray in range(RAYS):
            skin += weights[ray] * _mean(colours[:, :, c], ray, _RING, _STEPS)
            total += weights[ray]
            values[ray] = _mean(colours[:, :, c], ray, 1, _CORE + 1)
        out[3 + c] = 1e-3 + skin / total
        out[c] = 1 - _median(values, RAYS, spare) / out[3 + c]


@register_jitable(fastmath=True)
def _mean(values: Array, ray: int, first: int, last: int) -> float:
    total = 0.0
    for k in range(first, last):
        total += values[ray, k]
    return total / (last - first)


@register_jitable
def _median(values: Array, count: int, spare: Array) -> float:
    """By insertion into `spare`, which may be `values` itself; NumPy's own would allocate."""
    for i in range(count):
        value, place = values[i], i
        while place and spare[place - 1] > value:
            spare[place] = spare[place - 1]
            place -= 1
        spare[place] = value
    return (spare[(count - 1) // 2] + spare[count // 2]) / 2
