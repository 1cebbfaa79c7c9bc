"""Read a photo from DICOM, with its pixel spacing."""

import io
import math
from datetime import datetime

import numpy as np
import pydicom
from PIL import Image, ImageCms
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array
from pydicom.valuerep import DT

from cutis.errors import InputError
from cutis.photo import colour
from cutis.photo.limits import check_size
from cutis.photo.model import Photo


def read_dicom(content: bytes, name: str) -> Photo:
    data = pydicom.dcmread(io.BytesIO(content))
    if "PixelData" not in data:
        raise InputError("the DICOM file holds no image, or is cut off")
    check_size(data.Columns, data.Rows)
    notes = []
    if int(data.get("NumberOfFrames") or 1) > 1:
        notes.append("The file has several frames; only the first was read.")
    image = _first_frame(data)
    to_srgb: colour.ToSrgb = colour.as_stored
    if profile := data.get("ICCProfile"):
        try:
            to_srgb = colour.from_profile(bytes(profile), image.mode)
        except ImageCms.PyCMSError:
            notes.append("The colour profile could not be used; colours were taken as sRGB.")
    mm_per_px = _spacing(data, notes)
    return Photo(name, image.size, lambda _: (image, 1), to_srgb, 1, _time_taken(data), mm_per_px, tuple(notes))


def _first_frame(data: pydicom.Dataset) -> Image.Image:
    values, bits = pixel_array(data, index=0), data.BitsStored
    if data.PhotometricInterpretation == "PALETTE COLOR":
        values = apply_color_lut(values, data)[..., :3]
        bits = 8 * values.itemsize
    if bits != 8 or values.dtype != np.uint8:
        values = np.rint(values.clip(0) * np.float32(255 / (2**bits - 1))).astype(np.uint8)
    return Image.fromarray(255 - values if data.PhotometricInterpretation == "MONOCHROME1" else values)


def _spacing(data: pydicom.Dataset, notes: list[str]) -> float | None:
    """`PixelSpacing` only: `ImagerPixelSpacing` is measured on the sensor, not on the skin."""
    if not data.get("PixelSpacing"):
        return None
    spacing = np.atleast_1d(np.array(data.PixelSpacing, float))
    if 0 < spacing.min() < math.inf and spacing.max() / spacing.min() < 1.01:
        return float(spacing.mean())
    notes.append(f"The pixel spacing {spacing.tolist()} is not square and positive, so it was not used.")
    return None


def _time_taken(data: pydicom.Dataset) -> datetime | None:
    written = [data.get("AcquisitionDateTime")] + [
        f"{data.get(f'{event}Date')}{data.get(f'{event}Time') or ''}"
        for event in ("Acquisition", "Content", "Study")
        if data.get(f"{event}Date")
    ]
    try:
        return next((datetime.fromisoformat(DT(str(w)).isoformat()) for w in written if w), None)
    except ValueError:
        return None
