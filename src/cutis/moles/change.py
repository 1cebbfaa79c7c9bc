"""How much each of a set of moles changed between two photos, with error bars."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cutis.arrays import Array
from cutis.moles.rays import Traces

MEASURES = ("size", "darkness", "hue", "shape")
# The least change that is reported, and the error that even a large, clear mole has.
_LEAST = np.array([0.11, 0.25, 0.3, 0.09])
_FLOORS = np.array([0.016, 0.045, 0.04, 0.012])
_PER_CLUTTER = np.array([0.13, 0.27, 0.35, 0.2])
_PER_PIXEL = np.array([0.16, 0.3, 0.6, 0.1])
_LEAST_MM = 0.3
_FALSE_ALERTS_A_PAIR = 0.01


class Estimate(NamedTuple):
    value: float
    error: float
    """Half the width of its 95% interval."""

    def __str__(self) -> str:
        return f"{self.value:+.0%} ± {self.error:.0%}"


@dataclass(frozen=True)
class Change:
    """Each is a share: 0.25 is a quarter more. None where it could not be measured."""

    size: Estimate | None
    """Of the diameter, against the skin around it."""
    darkness: Estimate
    """Of the contrast with the skin around it, beyond that of the neighbouring moles."""
    hue: Estimate
    """Positive is towards red-brown, and negative towards grey or blue."""
    shape: Estimate
    """How far the outline moved once size is allowed for, over the radius."""
    beyond_error: tuple[str, ...]
    """Which of the four changed."""

    def __str__(self) -> str:
        words = {"size": ("smaller", "larger"), "darkness": ("paler", "darker"), "hue": ("greyer", "redder")}
        told = [
            f"{words[name][estimate.value > 0] if name in words else 'another shape'} ({estimate})"
            for name in self.beyond_error
            if (estimate := getattr(self, name))
        ]
        return ", ".join(told) or "no change beyond the error"


def changes(before: Traces, after: Traces, radii_px: Array, slack: Array, mm_per_step: Array) -> list[Change]:
    """Both traces are in one frame.

    `radii_px` is each mole's size in the photo that shows it smaller, `slack` the relative error of
    the frame there (infinite if the sizes cannot be related), and `mm_per_step` NaN with no scale.
    """
    if not len(before):
        return []
    noise = np.hypot(1 / before.clarity.clip(0.5), 1 / after.clarity.clip(0.5))
    soft = (before.softness + after.softness) / 2
    errors = np.sqrt(_FLOORS**2 + (_PER_CLUTTER * (noise * (1 + 1.5 * soft))[:, None]) ** 2)
    errors = np.hypot(errors, _PER_PIXEL / radii_px[:, None])
    # A mole that is partly covered, or lies in a coloured shadow in one photo, is measured less well.
    errors = np.hypot(errors, np.maximum(before.hidden, after.hidden)[:, None] * 0.7)
    light = np.log((after.skin + 1) / (before.skin + 1))
    light -= np.median(light, axis=0)
    errors = np.hypot(errors, np.ptp(light, axis=1)[:, None] * (0.15, 1.2, 0.8, 0.05))
    sized = np.isfinite(slack)
    errors[:, [0, 3]] = np.hypot(errors[:, [0, 3]], np.where(sized, slack, 0.03)[:, None] * 1.2)
    size, darkness = _size_and_darkness(before, after, radii_px, errors[:, 1])
    hue = _hue(after) - _hue(before)
    errors[:, 2] = np.hypot(errors[:, 2], 0.015 / np.minimum(before.contrast, after.contrast).clip(0.02))
    values = np.column_stack([size, darkness, hue - _shared(hue, errors[:, 2], 0.1), _reshaping(before, after)])
    # On a faint spot, a changed outline is more often a hair or a neighbour than growth.
    errors[:, :2] = np.hypot(errors[:, :2], (values[:, 3] * np.minimum(1, 3 * noise))[:, None])
    # Where the other moles scatter more than they should, these two photos are harder than most.
    scatter = np.quantile(np.vstack([np.abs(values) / errors, np.full((4, 4), 0.5)]), 0.5, axis=0)
    errors *= np.maximum(1, scatter / (0.675, 0.675, 0.675, 1.0))
    # False alerts count per pair of photos, so more moles ask for more proof from each.
    needed = -ndtri(_FALSE_ALERTS_A_PAIR / 4 / max(len(values), 8)) + np.array([0, 0.5, 0.5, 1.5])
    beyond = (np.abs(values) > needed * errors) & (np.abs(values) > _LEAST)
    beyond[:, 0] &= sized & ~(2 * before.radius * np.abs(np.expm1(size)) * mm_per_step < _LEAST_MM)
    errors[:, :2] *= np.exp(values[:, :2])
    values[:, :2] = np.expm1(values[:, :2])
    found = []
    for has_size, own, bars, flags in zip(sized, values.tolist(), (1.96 * errors).tolist(), beyond, strict=True):
        first, *others = map(Estimate, own, bars)
        named = tuple(name for name, flag in zip(MEASURES, flags, strict=True) if flag)
        found.append(Change(first if has_size else None, others[0], others[1], others[2], named))
    return found


def _size_and_darkness(before: Traces, after: Traces, radii_px: Array, errors: Array) -> tuple[Array, Array]:
    """Log ratios. Blur makes a mole wider and paler but keeps its mass, so each counts as far as the mass agrees."""
    width = np.log(after.radius / before.radius)
    depth = np.log(_density(after.contrast) / _density(before.contrast))
    plain = np.log(after.contrast.clip(0.01) / before.contrast.clip(0.01))
    mass = np.log(after.mass.clip(1e-3) / before.mass.clip(1e-3))
    blur = np.minimum(0.35, 0.5 * np.abs(after.softness**2 - before.softness**2) + 1.5 / radii_px**2)
    tone_curve = _shared(np.where(radii_px > 5, plain, mass - 2 * _towards(width, mass / 2)), errors, 0.08)
    mass -= tone_curve
    size = _towards(width, mass / 2).clip(width - blur, width + blur)
    plain -= tone_curve
    kept = _towards(plain, mass - 2 * size).clip(plain - 2 * blur, plain + 2 * blur)
    return size, kept * np.clip(depth / np.where(plain + tone_curve == 0, 1, plain + tone_curve), 1, 2)


def _density(contrast: Array) -> Array:
    """Twice the pigment gives twice this, where the contrast of a dark mole would hardly move."""
    return np.asarray(-np.log(1 - contrast.clip(0.01, 0.9)))


def _towards(first: Array, second: Array) -> Array:
    """Whichever is nearer to zero, or zero if they disagree."""
    return np.asarray(np.median([first, second, 0 * first], axis=0))


def _shared(values: Array, errors: Array, likely: float) -> Array:
    """For each mole, the shift that the others have in common, which is the light's or the camera's."""
    if len(values) < 3:
        return 0 * values
    weights, order = 1 / (errors**2 + 0.03**2), np.argsort(values)
    below = np.cumsum(weights[order])
    middle = values[order][np.searchsorted(below, below[-1] / 2)]
    others = (below[-1] - weights) / 2
    return np.asarray(np.clip(middle, -4 * likely, 4 * likely) * others / (others + 1 / likely**2))


def _hue(traces: Traces) -> Array:
    red, green, blue = -np.log(1 - traces.core.clip(-0.5, 0.9)).T
    return np.asarray(((green + blue) / 2 - red) / ((red + green + blue) / 3).clip(0.05))


def _reshaping(before: Traces, after: Traces) -> Array:
    moved = np.fft.rfft(after.radii / after.radius[:, None] - before.radii / before.radius[:, None], norm="forward")
    return np.asarray(np.sqrt(2 * (np.abs(moved[:, 2:7]) ** 2).sum(axis=1)))
