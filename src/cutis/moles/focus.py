"""Blur the sharper of two aligned photos until both are equally sharp, since blur alone widens a spot."""

from dataclasses import replace

import cv2
import numpy as np

from cutis.arrays import Array
from cutis.moles.alignment import Alignment
from cutis.moles.blobs import PIGMENT, halvings
from cutis.moles.rays import trace
from cutis.moles.survey import Survey

_SIDE, _SAMPLES = 32, 80
_BLURS = np.array([0.01, 0.6, 0.9, 1.3, 1.8, 2.5, 3.5, 5])


def equally_sharp(first: Survey, second: Survey, alignment: Alignment) -> tuple[Survey, Survey]:
    """The moles keep their order, and are traced anew in the photo that was blurred."""
    spots = first.landmarks[alignment.pairs[:, 0]]
    centres = spots[np.argsort(spots[:, 2] / spots[:, 3])[:_SAMPLES], :2]
    frames = alignment.forward.frames(centres)
    zoom = float(np.sqrt(np.median(np.abs(np.linalg.det(frames)))))
    step = max(1, 1 / zoom)  # a pixel of the photo that has fewer
    grid = step * (np.dstack(np.meshgrid(*[np.arange(_SIDE)] * 2)).reshape(-1, 2) - _SIDE / 2)
    places = [centres[:, None] + grid, alignment.forward(centres)[:, None] + grid @ frames.mT]
    curves = [_fineness(survey, points) for survey, points in zip((first, second), places, strict=True)]
    sharper = int(curves[1][0] > curves[0][0])
    blur = float(np.interp(-curves[1 - sharper][0], -curves[sharper], _BLURS)) * step * (zoom if sharper else 1)
    if blur < 0.5:
        return first, second
    return (first, _blurred(second, blur)) if sharper else (_blurred(first, blur), second)


def _fineness(survey: Survey, places: Array) -> Array:
    """Fine detail over coarse detail at these places, after each of the `_BLURS`."""
    maps = places.reshape(-1, _SIDE, 2).astype(np.float32)
    strip = np.log(
        cv2.remap(survey.levels[0], maps, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE) @ PIGMENT + 4
    )

    def energy(fine: float, coarse: float, blur: float) -> float:
        band = np.subtract(*(cv2.GaussianBlur(strip, (0, 0), np.hypot(sigma, blur)) for sigma in (fine, coarse)))
        return float(np.median((band.reshape(-1, _SIDE, _SIDE)[:, 10:-10, 10:-10] ** 2).mean(axis=(1, 2)))) + 1e-12

    return np.log([energy(0.9, 1.5, blur) / energy(2.2, 4.0, blur) for blur in _BLURS])


def _blurred(survey: Survey, sigma: float) -> Survey:
    soft = replace(survey, levels=halvings(cv2.GaussianBlur(survey.levels[0], (0, 0), sigma)))
    again = trace(soft.canvas, survey.traces.centres, survey.traces.radius)
    same = np.linalg.norm(again.centres - survey.traces.centres, axis=1) < survey.traces.radius
    soft = replace(soft, traces=again.where(same & (again.closed > 0.7), survey.traces))
    soft.__dict__["moles"] = survey.moles
    return soft
