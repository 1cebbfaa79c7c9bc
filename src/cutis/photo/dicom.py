"""Read a photo from DICOM, with its pixel spacing."""

import io
import math
import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pydicom
from PIL import Image, ImageCms
from pydicom.encaps import get_frame
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array
from pydicom.valuerep import DT

from cutis.errors import InputError
from cutis.photo import colour
from cutis.photo.limits import check_size
from cutis.photo.model import Photo

_COLOUR_MODELS = {
    "RGB",
    "YBR_FULL",
    "YBR_FULL_422",
    "YBR_ICT",
    "YBR_RCT",
    "PALETTE COLOR",
    "MONOCHROME1",
    "MONOCHROME2",
}


def read_dicom(content: bytes, name: str) -> Photo:
    data = pydicom.dcmread(io.BytesIO(content))
    if "PixelData" not in data:
        raise InputError("the DICOM file holds no image, or is cut off")
    check_size(data.Columns, data.Rows)
    _check_encoding(data)
    notes = []
    if int(data.get("NumberOfFrames") or 1) > 1:
        notes.append("The file has several frames; only the first was read.")
    image = _first_frame(data)
    if len(set(np.atleast_1d(data.get("PixelAspectRatio") or 1))) > 1:
        notes.append("The pixels are not square, so shapes are stretched.")
    to_srgb, mm_per_px = _colour_conversion(data, image.mode, notes), _spacing(data, notes)
    return Photo(name, image.size, lambda _: (image, 1), to_srgb, 1, _time_taken(data), mm_per_px, tuple(notes))


def _check_encoding(data: pydicom.Dataset) -> None:
    """pydicom passes other colour models on unconverted, and pours a JPEG into whatever shape the header states."""
    syntax, readable = data.file_meta.TransferSyntaxUID, False
    with suppress(NotImplementedError):
        readable = get_decoder(syntax).is_available
    if not readable or data.PhotometricInterpretation not in _COLOUR_MODELS:
        encoding = data.PhotometricInterpretation if readable else syntax.name
        raise InputError(f"DICOM in {encoding} is not read; export it as uncompressed RGB or baseline JPEG")
    if (jpeg := _wrapped_jpeg(data)) and jpeg.size != (data.Columns, data.Rows):
        raise InputError(f"its header says {data.Columns}×{data.Rows}, but it holds {jpeg.width}×{jpeg.height}")


def _wrapped_jpeg(data: pydicom.Dataset) -> Image.Image | None:
    if data.file_meta.TransferSyntaxUID != pydicom.uid.JPEGBaseline8Bit:
        return None
    frame = get_frame(data.PixelData, 0, number_of_frames=int(data.get("NumberOfFrames") or 1))
    return Image.open(io.BytesIO(frame), formats=["JPEG"])


def _colour_conversion(data: pydicom.Dataset, mode: str, notes: list[str]) -> colour.ToSrgb:
    """A phone's JPEG that was only wrapped still has its profile inside."""
    if profile := data.get("ICCProfile") or ((jpeg := _wrapped_jpeg(data)) and jpeg.info.get("icc_profile")):
        try:
            return colour.from_profile(bytes(profile), mode)
        except ImageCms.PyCMSError:
            notes.append("The colour profile could not be used; colours were taken as sRGB.")
    elif (space := data.get("ColorSpace") or "SRGB") == "ADOBERGB":
        return colour.from_adobe_rgb()
    elif space == "DISPLAYP3":
        return colour.from_code_points(primaries=12, transfer=13)
    elif space != "SRGB":
        notes.append(f"The colour space {space!a} came with no profile; colours were taken as sRGB.")
    return colour.as_stored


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
    # DICOM PS3.3, 10.7.1.1: a copy of the sensor's or the scanner's spacing is uncalibrated.
    copied = data.PixelSpacing in (data.get("ImagerPixelSpacing"), data.get("NominalScannedPixelSpacing"))
    spacing = np.array([float(value or 0) for value in np.atleast_1d(data.PixelSpacing).tolist()])
    # Converters write exactly 1 mm when they know no scale.
    if (copied or (spacing == 1).all()) and not data.get("PixelSpacingCalibrationType"):
        notes.append(f"The pixel spacing {spacing.tolist()} was not calibrated on the skin, so it was not used.")
        return None
    if 0 < spacing.min() < math.inf and spacing.max() / spacing.min() < 1.01:
        return float(spacing.mean())
    notes.append(f"The pixel spacing {spacing.tolist()} is not square and positive, so it was not used.")
    return None


def _time_taken(data: pydicom.Dataset) -> datetime | None:
    written = [str(data.get("AcquisitionDateTime"))] + [
        f"{data.get(f'{event}Date')}".replace(".", "") + f"{data.get(f'{event}Time') or ''}".replace(":", "")
        for event in ("Acquisition", "Content", "Study")
    ]
    zone = re.fullmatch(r"[+-]\d{4}", str(data.get("TimezoneOffsetFromUTC")))
    for text in filter(re.compile(r"\d{8}").match, written):  # pydicom reads a bare year as the first of January
        with suppress(ValueError):
            moment = datetime.fromisoformat(DT(text).isoformat())
            return datetime.fromisoformat(moment.isoformat() + zone[0]) if zone and not moment.tzinfo else moment
    return None
