"""Read masks: images of any usual kind, LabelMe files and COCO annotations."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
from PIL import Image, ImageOps

from cutis.arrays import Mask
from cutis.errors import InputError
from cutis.photo.limits import check_size
from cutis.photo.reader import naming_faults

MaskReader: TypeAlias = Callable[[int, int], Mask]
MAX_JSON_BYTES = 500_000_000
_SUBPIXEL_BITS = 4


def read_mask(path: Path, width: int, height: int) -> Mask:
    """The mask in an image or LabelMe file, for a photo of this upright size."""
    if path.suffix.lower() == ".json":
        with naming_faults(path):
            drawing = _read_json(path)
            size = drawing.get("imageWidth", width), drawing.get("imageHeight", height)
            _check_fit(size, (width, height))
            return _fill(map(_labelme_polygon, drawing["shapes"]), width, height)
    mask = read_mask_image(path)
    with naming_faults(path):
        _check_fit((mask.shape[1], mask.shape[0]), (width, height))
    return mask


def read_mask_image(path: Path) -> Mask:
    """0/1, 0/255, grey-edged, coloured, or painted on a transparent layer."""
    with naming_faults(path), Image.open(path, formats=["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF"]) as file:
        check_size(*file.size)
        image = ImageOps.exif_transpose(file)
        if image.mode in ("P", "RGB") or image.has_transparency_data:
            layers = np.asarray(image.convert("RGBA"))
            values = layers[..., :3].max(axis=2)
            if layers[..., 3].min() < 128:
                painted = layers[..., 3] > 127
                # On a see-through layer, black is paint unless something brighter is there too.
                values = values * painted if values[painted].any() else painted
        else:
            values = np.asarray(image)
        peak = float(values.max())
        # Small values are class numbers, except in a JPEG, where they are noise.
        if peak < 32 and file.format != "JPEG" and values.dtype.kind != "f":
            return values > 0
        return values > (max(peak, 64) if file.format == "JPEG" else peak) / 2


def read_coco(path: Path) -> dict[str, MaskReader]:
    """A reader for each photo that a COCO file lists; empty if the file is some other JSON."""
    with naming_faults(path):
        content = _read_json(path)
        if not isinstance(content, dict) or not {"images", "annotations"} <= content.keys():
            return {}
        parts = defaultdict(list)
        for annotation in content["annotations"]:
            parts[annotation["image_id"]].append(annotation.get("segmentation"))
        return {
            image["file_name"]: partial(_coco_mask, path, (image["width"], image["height"]), parts[image["id"]])
            for image in content["images"]
        }


def _read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"an annotation file may have {MAX_JSON_BYTES // 10**6} MB at most")
    return json.loads(path.read_bytes())


def _check_fit(drawn: tuple[int, int], photo: tuple[int, int]) -> None:
    if drawn != photo:
        hint = ". It was probably drawn before the photo's rotation was applied" * (drawn[::-1] == photo)
        raise InputError(f"the mask is {drawn[0]}×{drawn[1]} but its photo is {photo[0]}×{photo[1]} once upright{hint}")


def _labelme_polygon(shape: dict[str, Any]) -> Any:
    points, kind = np.array(shape["points"], float), shape.get("shape_type") or "polygon"
    if kind == "rectangle" and len(points) == 2:
        (left, top), (right, bottom) = points
        return [(left, top), (right, top), (right, bottom), (left, bottom)]
    if kind == "circle":
        angles = np.linspace(0, 2 * np.pi, 360)
        return points[0] + np.linalg.norm(points[1] - points[0]) * np.c_[np.cos(angles), np.sin(angles)]
    if kind not in ("polygon", "rectangle"):
        raise InputError(f'a "{kind}" is not read as an area; use polygons, rectangles or circles')
    return points


def _fill(polygons: Iterable[Any], width: int, height: int) -> Mask:
    canvas = np.zeros((height, width), np.uint8)
    for polygon in polygons:
        points = np.array(polygon, float).reshape(-1, 2)
        if not (np.abs(points) < 4 * max(width, height)).all():
            raise InputError("a polygon lies far outside its photo")
        corners = np.rint(points * 2**_SUBPIXEL_BITS).astype(np.int32)
        cv2.fillPoly(canvas, [corners], 1, shift=_SUBPIXEL_BITS)
    return canvas > 0


def _coco_mask(path: Path, size: tuple[int, int], parts: list[Any], width: int, height: int) -> Mask:
    with naming_faults(path):
        _check_fit(size, (width, height))
        if not all(parts):
            raise InputError("an annotation has a box but no outline")
        mask = _fill((p for part in parts if isinstance(part, list) for p in part), width, height)
        for counts in (part["counts"] for part in parts if isinstance(part, dict)):
            runs = np.array(_unpack_runs(counts) if isinstance(counts, str) else counts, np.int64)
            if runs.min() < 0 or runs.max() > mask.size or runs.sum() != mask.size:
                raise InputError("a run-length mask does not cover its photo")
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
        if shift > 60:
            raise InputError("a run-length mask does not cover its photo")
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs
