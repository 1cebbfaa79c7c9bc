"""Read masks: images of any usual kind, LabelMe files and COCO annotations."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageFile, ImageOps

from cutis.arrays import Array, Mask
from cutis.errors import InputError, naming_faults
from cutis.photo.limits import check_size
from cutis.photo.reader import naming_faults as naming_image_faults
from cutis.tables.containers import parse_json

MaskReader: TypeAlias = Callable[[int, int], Mask]
MAX_JSON_BYTES = 500_000_000
MAX_OUTLINE_SIDES = 2000
"""The length of all of a mask's outlines, in longer sides of its photo. The time to fill them grows with it."""
_SUBPIXEL_BITS = 4
_NOT_LABELME, _NOT_COCO = "not a LabelMe file, or a damaged one", "not a COCO file, or a damaged one"
_UNCOVERED = "a run-length mask does not cover its photo"


def read_mask(path: Path, width: int, height: int) -> Mask:
    """The mask in an image or LabelMe file, for a photo of this upright size."""
    if path.suffix.lower() != ".json":
        return read_mask_image(path, (width, height))
    with naming_faults(path, _NOT_LABELME):
        drawing = _read_json(path)
        _check_fit((drawing.get("imageWidth", width), drawing.get("imageHeight", height)), (width, height))
        shapes = _list(drawing["shapes"])
        # LabelMe's own way to cut a hole is a shape with this label, drawn over the others.
        return _fill([(_labelme_polygon(s), s.get("label") != "_background_") for s in shapes], width, height)


def read_mask_image(path: Path, photo_size: tuple[int, int] | None = None) -> Mask:
    """0/1, 0/255, grey-edged, coloured, or painted on a transparent layer."""
    with naming_image_faults(path), _open_image(path) as file:
        if photo_size and sorted(file.size) != sorted(photo_size):  # no turn would make it fit, so spare the decoding
            _check_fit(file.size, photo_size)
        image = ImageOps.exif_transpose(file)
        _check_fit(image.size, photo_size or image.size)
        if image.mode == "P" or len(image.getbands()) > 1 or image.has_transparency_data:
            layers = np.asarray(image.convert("RGBA"))
            values = layers[..., :3].max(axis=2)
            if layers[..., 3].min() < 128:
                painted = layers[..., 3] > 127
                # On a see-through layer, black is paint unless something brighter is there too.
                values = values * painted if values[painted].any() else painted
        else:
            values = np.asarray(image)
        if not np.isfinite(peak := float(values.max())):
            raise InputError("the mask holds values that are not numbers")
        is_jpeg = file.format in ("JPEG", "MPO")
        # Small values are class numbers, except in a JPEG, where they are noise.
        if peak < 32 and not is_jpeg and values.dtype.kind != "f":
            return values > 0
        return values > (max(peak, 64) if is_jpeg else peak) / 2


def _open_image(path: Path) -> ImageFile.ImageFile:
    formats = ["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF"]
    with Image.open(path, formats=formats) as file:
        check_size(*file.size)
        file.verify()  # decoding skips a PNG's checksums, and would give a damaged mask as another one
    return Image.open(path, formats=formats)


def read_coco(path: Path) -> dict[str, MaskReader]:
    """A reader for each photo that a COCO file lists; empty if the file is some other JSON."""
    with naming_faults(path, _NOT_COCO):
        content = _read_json(path)
        if not isinstance(content, dict) or not {"images", "annotations"} <= content.keys():
            return {}
        parts, readers = dict[str, list[Any]](), dict[str, MaskReader]()
        for image in _list(content["images"]):
            name, key = image["file_name"], str(image["id"])
            if not isinstance(name, str) or name in readers or key in parts:
                raise InputError(f"each image needs a name and an id of its own, unlike {name} with id {key}")
            readers[name] = partial(_coco_mask, path, (image["width"], image["height"]), parts.setdefault(key, []))
        for annotation in _list(content["annotations"]):
            if (key := str(annotation["image_id"])) not in parts:
                raise InputError(f"an annotation is for image {key}, which is not listed")
            parts[key].append(annotation.get("segmentation"))
        return readers


def _read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"an annotation file may have {MAX_JSON_BYTES // 10**6} MB at most")
    return parse_json(path.read_bytes())


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"a list is expected in place of {value!r:.60}")
    return value


def _numbers(values: Any, shape: tuple[int, ...], kinds: str = "if") -> Array:
    """`shape` is that of one item."""
    array = np.array(_list(values))
    if array.dtype.kind not in kinds or array.shape[1:] != shape:
        raise InputError(f"{values!r:.60} is not a list of {'points' if shape else 'numbers'}")
    return array


def _check_fit(drawn: tuple[int, int], photo: tuple[int, int]) -> None:
    if drawn != photo:
        hint = ". It was probably drawn before the photo's rotation was applied" * (drawn[::-1] == photo)
        raise InputError(f"the mask is {drawn[0]}×{drawn[1]} but its photo is {photo[0]}×{photo[1]} once upright{hint}")


def _labelme_polygon(shape: dict[str, Any]) -> Array:
    if (kind := shape.get("shape_type") or "polygon") not in ("polygon", "rectangle", "circle"):
        raise InputError(f'a "{kind}" is not read as an area; use polygons, rectangles or circles')
    points = _numbers(shape["points"], (2,)).astype(float)
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    if kind == "circle":
        (centre, rim), angles = points, np.linspace(0, 2 * np.pi, 360)
        return centre + math.dist(centre, rim) * np.c_[np.cos(angles), np.sin(angles)]
    return points


def _fill(polygons: list[tuple[Array, bool]], width: int, height: int) -> Mask:
    """Each polygon marks or, with False, unmarks."""
    canvas, side, length = np.zeros((height, width), np.uint8), max(width, height), 0.0
    for points, marks in polygons:
        if len(points) < 3:
            raise InputError("a polygon has fewer than three corners")
        if not (np.abs(points) < 4 * side).all():
            raise InputError("a polygon lies far outside its photo")
        if (length := length + cv2.arcLength(points.astype(np.float32), True)) > MAX_OUTLINE_SIDES * side:
            raise InputError(f"a mask's outlines may be {MAX_OUTLINE_SIDES:,} times as long as its photo at most")
        corners = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(canvas, [corners], int(marks), shift=_SUBPIXEL_BITS)
    if polygons and max(points.max() for points, _ in polygons) <= 1:
        raise InputError("the corners seem to be shares of the photo's size; give them in pixels")
    if polygons and all(marks for _, marks in polygons) and not canvas.any():
        raise InputError("every polygon lies outside its photo")
    return canvas > 0


def _coco_mask(path: Path, size: tuple[int, int], parts: list[Any], width: int, height: int) -> Mask:
    with naming_faults(path, _NOT_COCO):
        _check_fit(size, (width, height))
        if not all(parts):
            raise InputError("an annotation has a box but no outline")
        polygons = [polygon for part in parts if not isinstance(part, dict) for polygon in _list(part)]
        mask = _fill([(_numbers(p, ()).astype(float).reshape(-1, 2), True) for p in polygons], width, height)
        for part in (part for part in parts if isinstance(part, dict)):
            # Runs for the turned size would add up just as well, and give stripes.
            _check_fit(tuple(part.get("size", (height, width))[::-1]), (width, height))
            runs = _numbers(_unpack_runs(counts) if isinstance(counts := part["counts"], str) else counts, (), "i")
            if runs.min() < 0 or runs.max() > mask.size or runs.sum() != mask.size:
                raise InputError(_UNCOVERED)
            mask |= np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T
        return mask


def _unpack_runs(text: str) -> list[int]:
    """COCO's packing: five bits a character, signed, each run relative to the one two before."""
    runs: list[int] = []
    value = shift = 0
    for character in text:
        bits = ord(character) - 48
        value |= (bits & 31) << shift
        shift += 5
        if shift > 60 or not 0 <= bits < 64:
            raise InputError(_UNCOVERED)
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
