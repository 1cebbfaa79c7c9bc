"""Two close-ups that are known to show one lesion: the E of ABCDE."""

from dataclasses import replace

import numpy as np

from cutis.arrays import Array
from cutis.lesions import bundled
from cutis.moles.change import changes
from cutis.moles.comparison import Comparison, Pair, Source, compare_moles
from cutis.moles.rays import RAYS, Traces, trace
from cutis.moles.survey import Survey

TOO_FAINT = "The lesion is too faint against the skin in one photo to be compared. Compare the two by eye."
_SCALE_ERROR = 0.03


def compare_closeups(before: Source, after: Source) -> Comparison:
    """Compare the lesion that `analyze` would outline in each photo.

    Where the skin around cannot be aligned, the outlines are turned to fit each other. The size is
    then compared only if both photos have a scale.
    """
    comparison = compare_moles(before, after)
    first, second = comparison.before, comparison.after
    if first.reason or second.reason:
        return comparison
    old, new = _lesion(first), _lesion(second)
    if old is None or new is None:
        return Comparison(first, second, TOO_FAINT)
    for pair in comparison.moles:
        if pair.change and pair.after and _is_same(new, second.in_levels(np.array([pair.after.x, pair.after.y]))):
            return replace(comparison, moles=(pair,))
    scale = first.mm_per_step(old.centres)
    zoom = float((scale / second.mm_per_step(new.centres))[0])
    slack = np.array([_SCALE_ERROR if np.isfinite(zoom) else np.inf])
    zoom = zoom if np.isfinite(zoom) else float(new.radius[0] / old.radius[0])
    fits = [np.roll(new.radii[0], -shift) @ old.radii[0] for shift in range(RAYS)]
    angles = (np.argmax(fits) + np.linspace(-0.5, 0.5, 5)) * 2 * np.pi / RAYS
    frames = zoom * np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]]).transpose(2, 0, 1)
    turned = trace(second.canvas, new.centres.repeat(5, axis=0), new.radius.repeat(5) / zoom, frames)
    best = np.argmax(turned.radii @ old.radii[0] / turned.radius, keepdims=True)
    (change,) = changes(old, turned[best], np.minimum(old.radius, new.radius), slack, scale)
    (earlier,), (later,) = first.describe(old), second.describe(new)
    frame = frames[best[0]] * (second.photo.width / second.size[0]) / (first.photo.width / first.size[0])
    pair = Pair("changed" if change.beyond_error else "stable", earlier, later, change, frame=frame)
    return Comparison(first, second, "", (pair,))


def _lesion(survey: Survey) -> Traces | None:
    if (outline := bundled.outliner().outline(survey.photo)) is None:
        return None
    radius = np.sqrt(outline.area_px / np.pi) * survey.size[0] / survey.photo.width
    found = trace(survey.canvas, survey.in_levels(np.array([outline.box.centre])), np.array([radius]), rounds=6)
    return found if found.clarity[0] > 2.5 and found.closed[0] > 0.7 and found.radius[0] > 0.3 * radius else None


def _is_same(lesion: Traces, point: Array) -> bool:
    return bool(np.linalg.norm(lesion.centres[0] - point) < 0.4 * lesion.radius[0])
