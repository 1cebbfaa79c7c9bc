"""The one reader for every photo format."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cache
from os import PathLike
from pathlib import Path, PurePath

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from cutis import errors
from cutis.errors import InputError
from cutis.photo import colour
from cutis.photo.folders import RAW_SUFFIXES
from cutis.photo.limits import MAX_FILE_BYTES, MAX_PIXELS, check_size
from cutis.photo.model import Photo

_FORMATS = ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF"]
_FORMAT_NAMES = "JPEG, HEIC, AVIF, WebP, PNG, TIFF, BMP or DICOM"
_SIGNATURES = (b"\xff\xd8", b"\x89PNG", b"RIFF", b"II*\0", b"MM\0*")
_PREVIEW_PX = 960

if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def read_photo(path: str | PathLike[str]) -> Photo:
    """Read a photo so that it comes out upright and in sRGB.

    Raises `InputError`, in one line that names the file, if it is empty, cut off, too large
    or no image. A JPEG is decoded at a reduced size here and in full only when needed.
    """
    path = Path(path)
    with naming_faults(path):
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise InputError(f"the file has {size / 1e6:.0f} MB; the limit is {MAX_FILE_BYTES // 10**6} MB")
        content = path.read_bytes()
    return decode_photo(content, path)


def decode_photo(content: bytes, path: PurePath) -> Photo:
    """As `read_photo`, for a file that is in memory."""
    with naming_faults(path):
        if path.suffix.lower() in RAW_SUFFIXES:  # Pillow would read the thumbnail inside
            raise InputError("camera raw files are not read; export it as JPEG or TIFF")
        if _is_dicom(content):
            from cutis.photo.dicom import read_dicom

            return read_dicom(content, path.name)
        return _read_picture(content, path)


def pixel_count(path: Path) -> int:
    """How many pixels a file's header claims, or a guess from its size where that is unreadable."""
    try:
        with path.open("rb") as file:
            formats = _formats(file.read(16))
        with Image.open(path, formats=formats) as image:
            return image.width * image.height
    except Exception:  # `read_photo` reports the cause
        return path.stat().st_size if path.is_file() else 0


@contextmanager
def naming_faults(path: PurePath) -> Iterator[None]:
    """As `errors.naming_faults`, with Cutis's limit in place of Pillow's."""
    with errors.naming_faults(path):
        try:
            yield
        except Image.DecompressionBombError:
            raise InputError(f"the photo is past the limit of {MAX_PIXELS // 10**6} MP") from None


def _is_dicom(content: bytes) -> bool:
    return content[128:132] == b"DICM"


def _formats(head: bytes) -> list[str]:
    if head[4:8] != b"ftyp":
        return _FORMATS
    _register_heif()
    return [*_FORMATS, "HEIF"]


@cache
def _register_heif() -> None:
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def _open(content: bytes) -> Image.Image:
    if not content:
        raise InputError("the file is empty")
    try:
        image = Image.open(io.BytesIO(content), formats=_formats(content))
    except UnidentifiedImageError:
        if content.startswith(_SIGNATURES) or content[4:8] == b"ftyp":
            raise InputError("the file is cut off or damaged, or is not a still photo") from None
        raise InputError(f"not an image; Cutis reads {_FORMAT_NAMES}") from None
    check_size(*image.size)
    return image


def _read_picture(content: bytes, path: PurePath) -> Photo:
    image = _open(content)
    notes: list[str] = []
    if image.format in ("JPEG", "MPO"):
        decode = _jpeg_decoder(content, image.size)
        mode = decode(max(image.size) / _PREVIEW_PX)[0].mode
    else:
        image.load()  # TIFF turns itself upright here, so its size and EXIF are read afterwards
        if image.format == "TIFF" and getattr(image, "n_frames", 1) > 1:
            notes.append("The file has several pages; only the first was read.")
        flat = _flatten(image)
        decode, mode = (lambda _: (flat, 1)), flat.mode
    exif = image.getexif()
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    return Photo(
        name=path.name,
        stored_size=image.size,
        decode=decode,
        to_srgb=_colour_conversion(image, mode, content, notes),
        orientation=int(orientation) if orientation in range(1, 9) else 1,
        taken=_time_taken(exif),
        notes=tuple(notes),
    )


def _jpeg_decoder(content: bytes, size: tuple[int, int]) -> Callable[[float], tuple[Image.Image, int]]:
    """JPEG can be decoded at a half, a quarter or an eighth of its size for much less work."""

    @cache
    def at(factor: int) -> Image.Image:
        image = _open(content)
        image.draft(None, (size[0] // factor, size[1] // factor))
        image.load()
        return image

    # Coarser than the preview would mean a second pass over the file for no gain.
    factors = [1] + [f for f in (2, 4, 8) if max(size) >= f * _PREVIEW_PX and min(size) >= 8 * f]

    def decode(most: float) -> tuple[Image.Image, int]:
        factor = max(f for f in factors if f <= max(most, 1))
        return at(factor), factor

    return decode


def _flatten(image: Image.Image) -> Image.Image:
    """Eight-bit grey, RGB or CMYK, with anything transparent laid on white."""
    if image.mode.startswith("I;16"):
        # Pillow leaves deep grey TIFFs as stored: 12 bits unscaled, and white as zero.
        tags = getattr(image, "tag_v2", {})
        grey = (np.asarray(image) >> tags.get(ExifTags.Base.BitsPerSample, (16,))[0] - 8).astype(np.uint8)
        return Image.fromarray(255 - grey if tags.get(ExifTags.Base.PhotometricInterpretation) == 0 else grey)
    if image.mode in ("I", "F"):
        raise InputError("32-bit images have no agreed brightness range; save it with 8 or 16 bits")
    if image.has_transparency_data:
        white = Image.new("RGB", image.size, "white")
        layer = image.convert("RGBA")
        white.paste(layer, mask=layer)
        return white
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _colour_conversion(image: Image.Image, mode: str, content: bytes, notes: list[str]) -> colour.ToSrgb:
    if profile := image.info.get("icc_profile"):
        try:
            return colour.from_profile(profile, mode)
        except ImageCms.PyCMSError:
            notes.append("The colour profile could not be used; colours were taken as sRGB.")
    elif codes := _code_points(image, content):
        if codes[1] in (colour.PQ, colour.HLG):
            notes.append("HDR photo: highlights brighter than white were clipped.")
        return colour.from_code_points(*codes)
    elif _says_adobe_rgb(image.getexif()):
        return colour.from_adobe_rgb()
    elif mode == "CMYK":
        notes.append("CMYK photo with no colour profile: its colours are approximate.")
    return colour.as_stored


def _code_points(image: Image.Image, content: bytes) -> tuple[int, int] | None:
    if nclx := image.info.get("nclx_profile"):
        return nclx["color_primaries"], nclx["transfer_characteristics"]
    # Pillow does not pass these on for AVIF and PNG, so they are read from the header.
    if image.format == "AVIF" and (at := content.find(b"colrnclx", 0, content.find(b"mdat"))) > 0:
        return struct.unpack_from(">HH", content, at + 8)
    if image.format == "PNG" and (at := content.find(b"\0\0\0\4cICP", 0, content.find(b"IDAT"))) > 0:
        return content[at + 8], content[at + 9]
    return None


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """Cameras set to Adobe RGB embed no profile, only this mark."""
    has_mark = ExifTags.IFD.Interop in exif.get_ifd(ExifTags.IFD.Exif)
    return has_mark and exif.get_ifd(ExifTags.IFD.Interop).get(1) == "R03"


def _time_taken(exif: Image.Exif) -> datetime | None:
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    # EXIF prescribes colons, but apps also write dashes and slashes.
    if written := re.search(r"(\d{4})\D(\d\d)\D(\d\d)\D([\d:]{5,8})", str(tags.get(ExifTags.Base.DateTimeOriginal))):
        for offset in (str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :"), ""):
            with suppress(ValueError):  # a bad offset, or a camera whose clock was never set
                return datetime.fromisoformat("{}-{}-{}T{}".format(*written.groups()) + offset)
    return None
