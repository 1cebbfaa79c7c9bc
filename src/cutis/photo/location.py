"""Take the place where a photo was taken out of its file, and leave every pixel's bytes as they are.

Everything is overwritten in place, so no offset in any container moves.
"""

import io
import re
import struct
import zlib
from contextlib import suppress

_TIFF_HEADER = re.compile(
    rb"II\*\x00\x08\x00\x00\x00|MM\x00\*\x00\x00\x00\x08|(?:(?<=Exif\x00\x00)|\A)(?:II\*\x00|MM\x00\*)"
)
_GPS, _EXIF, _MAKER_NOTE, _IPTC = 0x8825, 0x8769, 0x927C, 0x83BB
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_PLACE = rb"[\w-]{1,30}:(?i:GPS|City|Country|State|Province|Location|Sub-?location|Latitude|Longitude)\w{0,40}"
_XMP = re.compile(rb"<x:xmpmeta|<rdf:RDF")
_XMP_PLACE = re.compile(
    rb"<(" + _PLACE + rb")\b[^<>]{0,500}(?<!/)>.{0,5000}?</\1>|" + _PLACE + rb"""=("[^"]{0,500}"|'[^']{0,500}')""", re.S
)
_VIDEO_PLACE = re.compile(rb"[+-]\d\d\.\d{3,12}[+-]\d{3}\.\d{3,12}")  # ISO 6709, in a motion photo's clip
_MOST_BLOCKS = 64


def without_location(content: bytes) -> bytes:
    """Blanks GPS tags, maker notes, XMP and IPTC places, and a motion photo's coordinates."""
    if content[128:132] == b"DICM":
        content = _dicom_without_gps(content)
    data = bytearray(content)
    for _, header in zip(range(_MOST_BLOCKS), _TIFF_HEADER.finditer(content), strict=False):
        with suppress(struct.error):  # a block that is cut off has no more to give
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
    return _png_mended(data) if content.startswith(b"\x89PNG") else bytes(data)


def _blank(data: bytearray, start: int, length: int) -> None:
    if start >= 0 and 0 < length <= len(data) - start:
        data[start : start + length] = bytes(length)


def _blank_exif(data: bytearray, start: int) -> None:
    order = "<" if data[start] == ord("I") else ">"

    def entries(offset: int) -> list[tuple[int, int, int]]:
        """Each tag, with its value's size and the value or its offset."""
        (count,) = struct.unpack_from(f"{order}H", data, start + offset)
        rows = (struct.unpack_from(f"{order}HHII", data, start + offset + 2 + 12 * i) for i in range(min(count, 500)))
        return [(tag, number * _VALUE_BYTES.get(kind, 1), value) for tag, kind, number, value in rows]

    first = entries(struct.unpack_from(f"{order}I", data, start + 4)[0])
    for offset in [value for tag, _, value in first if tag == _GPS][:1]:
        places = entries(offset)
        for _, size, value in places:
            _blank(data, start + value, size if 4 < size < 1000 else 0)
        _blank(data, start + offset, 2 + 12 * len(places))
    for offset in [value for tag, _, value in first if tag == _EXIF][:1]:
        first += entries(offset)
    for size, value in {tag: (size, value) for tag, size, value in first if tag in (_MAKER_NOTE, _IPTC)}.values():
        _blank(data, start + value, size if size > 4 else 0)


def _png_mended(data: bytearray) -> bytes:
    """Text chunks go, since they can hold packed metadata, and the others get their checksums anew."""
    kept, at = [bytes(data[:8])], 8
    while at + 12 <= len(data):
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if bytes(data[at + 4 : at + 8]) not in (b"tEXt", b"zTXt", b"iTXt"):
            kept += [bytes(data[at:end]), zlib.crc32(data[at + 4 : end]).to_bytes(4)]
        at = end + 4
    return b"".join(kept)


def _dicom_without_gps(content: bytes) -> bytes:
    import pydicom

    dataset = pydicom.dcmread(io.BytesIO(content))
    if not (tags := [element.tag for element in dataset.group_dataset(0x0016) if element.keyword.startswith("GPS")]):
        return content
    for tag in tags:
        del dataset[tag]
    dataset.save_as(file := io.BytesIO())
    return file.getvalue()
