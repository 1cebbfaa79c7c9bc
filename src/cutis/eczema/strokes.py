"""Let a few painted strokes on one photo correct its result."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from cutis.arrays import Array, Mask
from cutis.cores import serial_blas
from cutis.errors import InputError
from cutis.photo.colour import to_lab
from cutis.photo.limits import check_size
from cutis.photo.model import Photo
from cutis.photo.reader import naming_faults
from cutis.photo.resample import fitted_size, resize
from cutis.skin.finder import Skin

_GRID_PX = 128
_MOST_POINTS = 250
_FIRM = 3.0
_READ_PX = 2048
_COMPONENTS = 24


@dataclass(frozen=True, eq=False)
class Strokes:
    """Two masks over the whole photo, at any one resolution."""

    eczema: Mask
    healthy: Mask

    @classmethod
    def read(cls, path: Path, photo: Photo) -> "Strokes":
        """Red is eczema, and green or blue is other skin: on a blank or see-through layer, or on the photo."""
        with naming_faults(path), Image.open(path, formats=["PNG", "JPEG"]) as file:
            check_size(*file.size)
            image = ImageOps.exif_transpose(file).convert("RGBA")
            if abs(image.width / image.height / (photo.width / photo.height) - 1) > 0.02:
                raise InputError(
                    f"the strokes are {image.width}×{image.height} but the photo is {photo.width}×{photo.height}"
                )
            size = fitted_size(*image.size, _READ_PX)
            layers = np.asarray(image.resize(size, Image.Resampling.NEAREST)).astype(np.int16)
            red, green, blue, alpha = layers.transpose(2, 0, 1)
            under = resize(photo.view(longest=max(size)), *size)
            painted = (alpha > 60) & (np.abs(layers[..., :3] - under).max(axis=2) > 45)
            found = cls(
                painted & (red > 2 * np.maximum(green, blue) + 60), painted & (np.maximum(green, blue) > red + 60)
            )
            if not (found.eczema.any() or found.healthy.any()):
                raise InputError("no strokes were found; paint eczema in pure red, and other skin in green or blue")
            return found

    def within(self, skin: Skin, shape: tuple[int, ...]) -> tuple[Mask, Mask]:
        """Both masks over the skin's window. However thin, a stroke keeps every cell that it touches."""
        scale = np.tile(np.array(self.eczema.shape[::-1]) / skin.outline.frame[2:], 2)
        left, top, right, bottom = np.rint(skin.outline.window * scale).astype(int)
        part = np.s_[top : max(bottom, top + 1), left : max(right, left + 1)]
        eczema, healthy = (
            cv2.resize(mask[part].astype(np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_AREA)
            for mask in (self.eczema, self.healthy)
        )
        return eczema > healthy, healthy > eczema


def corrected(logits: Array, skin: Skin, strokes: Strokes) -> Array:
    """Spread the model's errors under the strokes to skin that looks alike, and hold the strokes themselves.

    The errors are fitted by a Gaussian process, so skin unlike any stroke keeps the model's answer.
    """
    size = fitted_size(skin.pixels.shape[1], skin.pixels.shape[0], _GRID_PX)
    coarse = resize(logits.astype(np.float32), *size).clip(-4, 4)
    rng = np.random.default_rng(0)
    eczema, healthy = (rng.permutation(np.flatnonzero(m))[:_MOST_POINTS] for m in strokes.within(skin, coarse.shape))
    points, said = np.r_[eczema, healthy], coarse.ravel()
    errors = np.r_[np.maximum(_FIRM - said[eczema], 0), np.minimum(-_FIRM - said[healthy], 0)]
    looks = _looks(skin, size)
    lengths = (looks**2).sum(axis=1)
    likeness = np.exp(2 * looks @ looks[points].T - lengths[:, None] - lengths[points])
    change = likeness @ np.linalg.solve(likeness[points] + 0.1 * np.eye(len(points)), errors)
    fine = skin.pixels.shape[1], skin.pixels.shape[0]
    result = resize(logits.astype(np.float32), *fine).clip(-4, 4) + resize(
        change.reshape(coarse.shape).astype(np.float32), *fine
    )
    held_eczema, held_healthy = strokes.within(skin, result.shape)
    return np.where(held_eczema, _FIRM, np.where(held_healthy, -_FIRM, result)).astype(np.float32)


@serial_blas
def main_components(patches: Array) -> Array:
    """Strokes spread by these alone, so a stored result needs no more of its patches."""
    centred = patches - patches.mean(axis=(0, 1))
    rows = centred.reshape(-1, patches.shape[2])
    return np.asarray(centred @ np.linalg.eigh(rows.T @ rows)[1][:, -_COMPONENTS:])


def _looks(skin: Skin, size: tuple[int, int]) -> Array:
    """Each cell's patch features, colour and place, scaled so that a distance of 1 means unlike."""
    reduced = main_components(skin.patches)
    colours = to_lab(resize(skin.pixels, *size)) * np.array([0.5, 1, 1], np.float32)
    places = np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1])))
    on_skin = resize(skin.outline.field, *size).ravel() > 127
    scaled = []
    for weight, part in [(0.8, cv2.resize(reduced, size)), (0.3, cv2.GaussianBlur(colours, (0, 0), 1)), (0.1, places)]:
        rows = part.reshape(len(on_skin), -1)
        offsets = rows - rows[on_skin].mean(axis=0)
        scaled.append(offsets * np.sqrt(weight / ((offsets[on_skin] ** 2).sum(axis=1).mean() + 1e-6)))
    return np.hstack(scaled).astype(np.float32)
