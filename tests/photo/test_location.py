import io
from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from cutis.photo.location import without_location
from cutis.photo.reader import decode_photo

PIECES = [b"Exif\0\0II*\0\x08\0\0\0", b"\1\0\x25\x88\4\0\1\0\0\0", b"<rdf:RDF", b"</rdf:RDF>", b'a:City="x"', b"moov"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=12), max_size=20))
def test_damaged_metadata_never_moves_a_byte(pieces):
    content = b"\xff\xd8" + b"".join(pieces)
    assert len(without_location(content)) == len(content)


def test_a_motion_photos_coordinates():
    assert without_location(b"\xff\xd8..moov..+48.8577+002.2950/") == b"\xff\xd8..moov..+00.0000+000.0000/"


@pytest.mark.parametrize("key", ["XML:com.adobe.xmp", "Raw profile type exif"])
def test_a_png_that_is_turned_by_its_text_stays_upright(key):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x0112], exif[0x8825] = 6, {1: "N"}
    written = '<a tiff:Orientation="6" exif:GPSLatitude="1"/>' if "xmp" in key else f"\nexif\n0\n{exif.tobytes().hex()}"
    text.add_itxt(key, written, zip=True)
    Image.new("RGB", (40, 30)).save(file := io.BytesIO(), "PNG", pnginfo=text)
    stored = without_location(file.getvalue())
    assert decode_photo(stored, PurePath("a.png")).pixels.shape == (40, 30, 3)
    assert 0x8825 not in (image := Image.open(io.BytesIO(stored))).getexif() and "GPS" not in str(image.info)


def test_a_big_tiff_loses_its_place():
    place = {1: "N", 2: (48.0, 51.0, 29.0), 27: b"Secretville"}
    Image.new("RGB", (8, 8), "red").save(file := io.BytesIO(), "TIFF", big_tiff=True, tiffinfo={0x8825: place})
    assert Image.open(file).getexif().get_ifd(0x8825)[1] == "N"
    image = Image.open(io.BytesIO(stored := without_location(file.getvalue())))
    assert b"Secretville" not in stored and not image.getexif().get_ifd(0x8825)
    assert image.getpixel((0, 0)) == (255, 0, 0)
