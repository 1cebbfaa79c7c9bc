"""Take the place where a photo was taken out of its file, and leave every pixel's bytes as they are.

Everything is overwritten in place, so no offset in any container moves.
"""

import io
import re
import struct
import zlib
from contextlib import suppress

from PIL import ExifTags, Image

_TIFF_HEADER = re.compile(
    rb"II\*\x00\x08\x00\x00\x00|MM\x00\*\x00\x00\x00\x08|(?:(?<=Exif\x00\x00)|\A)(?:II[*+]\x00|MM\x00[*+])"
)
_GPS, _EXIF, _MAKER_NOTE, _IPTC = 0x8825, 0x8769, 0x927C, 0x83BB
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}
_PLACE = rb"[\w-]{1,30}:(?i:GPS|City|Country|State|Province|Location|Sub-?location|Latitude|Longitude)\w{0,40}"
_XMP = re.compile(rb"<x:xmpmeta|<rdf:RDF")
_XMP_PLACE = re.compile(
    rb"<(" + _PLACE + rb")\b[^<>]{0,500}(?<!/)>.{0,5000}?</\1>|" + _PLACE + rb"""=("[^"]{0,500}"|'[^']{0,500}')""", re.S
)
_VIDEO_PLACE = re.compile(rb"[+-]\d\d\.\d{3,12}[+-]\d{3}\.\d{3,12}")  # ISO 6709, in a motion photo's clip
_MOST_BLOCKS = 64
_PNG_ORIENTATION = (
    b'iTXtXML:com.adobe.xmp\0\0\0\0\0<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    b'<rdf:Description xmlns:tiff="http://ns.adobe.com/tiff/1.0/" tiff:Orientation="%d"/></rdf:RDF>'
)


def without_location(content: bytes) -> bytes:
    """Blanks GPS tags, maker notes, XMP and IPTC places, and a motion photo's coordinates."""
    if content[128:132] == b"DICM":
        content = _dicom_without_gps(content)
    data = bytearray(content)
    for _, header in zip(range(_MOST_BLOCKS), _TIFF_HEADER.finditer(content), strict=False):
        with suppress(struct.error, OverflowError):  # a block that is cut off has no more to give
            _blank_exif(data, header.start())
    done = 0
    for _, packet in zip(range(_MOST_BLOCKS), _XMP.finditer(content), strict=False):
        if packet.start() >= done:
            done = max(content.find(b"</rdf:RDF>", packet.start(), packet.start() + 2_000_000), packet.start())
            for place in _XMP_PLACE.finditer(content, packet.start(), done):
                data[place.start() : place.end()] = b" " * len(place[0])
    if (clip := content.find(b"moov")) > 0:
        for place in _VIDEO_PLACE.finditer(content, clip):
            data[place.start() : place.end()] = re.sub(rb"\d", b"0", place[0])
    if content.startswith(b"\xff\xd8") and (at := content.find(b"Photoshop 3.0\0")) > 4 and content[at - 3] == 0xED:
        _blank(data, at, int.from_bytes(content[at - 2 : at]) - 2)
    return _png_mended(data, content) if content.startswith(b"\x89PNG") else bytes(data)


def _blank(data: bytearray, start: int, length: int) -> None:
    if start >= 0 and 0 < length <= len(data) - start:
        data[start : start + length] = bytes(length)


def _blank_exif(data: bytearray, start: int) -> None:
    order = "<" if data[start] == ord("I") else ">"
    is_big_tiff = ord("+") in data[start + 2 : start + 4]
    counter, pointer, inline = (f"{order}Q", "Q", 8) if is_big_tiff else (f"{order}H", "I", 4)
    head, row = struct.calcsize(counter), struct.Struct(f"{order}HH{pointer}{pointer}")

    def entries(offset: int) -> list[tuple[int, int, int]]:
        """Each tag, with its value's size and the value or its offset."""
        (count,) = struct.unpack_from(counter, data, start + offset)
        rows = (row.unpack_from(data, start + offset + head + row.size * i) for i in range(min(count, 500)))
        return [(tag, number * _VALUE_BYTES.get(kind, 1), value) for tag, kind, number, value in rows]

    first = entries(struct.unpack_from(order + pointer, data, start + inline)[0])
    for offset in [value for tag, _, value in first if tag == _GPS][:1]:
        places = entries(offset)
        for _, size, value in places:
            _blank(data, start + value, size if inline < size < 1000 else 0)
        _blank(data, start + offset, head + row.size * len(places))
    for offset in [value for tag, _, value in first if tag == _EXIF][:1]:
        first += entries(offset)
    for size, value in {tag: (size, value) for tag, size, value in first if tag in (_MAKER_NOTE, _IPTC)}.values():
        _blank(data, start + value, size if size > inline else 0)


def _png_mended(data: bytearray, original: bytes) -> bytes:
    """Text chunks go, since they can hold packed metadata, and the others get their checksums anew."""
    kept, at, had_text = [], 8, False
    while at + 12 <= len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if bytes(data[at + 4 : at + 8]) in (b"tEXt", b"zTXt", b"iTXt"):
            had_text = True
        else:
            kept.append(bytes(data[at + 4 : end]))
        at = end + 4
    if had_text and (turn := Image.open(io.BytesIO(original)).getexif().get(ExifTags.Base.Orientation)) in range(2, 9):
        kept.insert(1, _PNG_ORIENTATION % turn)  # the text may have been all that said which way is up
    return original[:8] + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in kept)


def _dicom_without_gps(content: bytes) -> bytes:
    import pydicom

    dataset = pydicom.dcmread(io.BytesIO(content))
    if not (tags := [element.tag for element in dataset.group_dataset(0x0016) if element.keyword.startswith("GPS")]):
        return content
    for tag in tags:
        del dataset[tag]
    dataset.save_as(file := io.BytesIO())
    return file.getvalue()
