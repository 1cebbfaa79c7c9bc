import io
import struct
import zlib
from datetime import UTC, datetime

import numpy as np
import pillow_heif
import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

import cutis
from cutis.photo.box import Box

pillow_heif.register_heif_opener()
UNDO = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
QUARTERS = np.kron([[[200, 40, 40], [40, 200, 40]], [[40, 40, 200], [220, 180, 150]]], np.ones((48, 64, 1)))
QUARTERS = QUARTERS.astype(np.uint8)


def save_turned(pixels, path, orientation, **options):
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    (image.transpose(UNDO[orientation]) if orientation > 1 else image).save(path, exif=exif.tobytes(), **options)
    return path


def gap(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def dicom(pixels, path, **tags):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.DermoscopicPhotographyImageStorage
    data.set_pixel_data(pixels, "RGB", 8 * pixels.itemsize)
    data.update(tags)
    data.save_as(path, enforce_file_format=True)
    return path


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "avif", "heic"])
def test_every_format_comes_out_upright(tmp_path, suffix, orientation):
    photo = cutis.read_photo(save_turned(QUARTERS, tmp_path / f"a.{suffix}", orientation))
    assert (photo.width, photo.height) == (128, 96)
    assert gap(photo.pixels, QUARTERS) < 5


@given(st.integers(1, 8), st.tuples(*[st.integers(0, 19)] * 4))
def test_a_view_is_that_part_of_the_upright_photo(tmp_path_factory, orientation, numbers):
    pixels = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    path = save_turned(pixels, tmp_path_factory.mktemp("view") / "a.png", orientation)
    left, top, width, height = numbers
    box = Box(left, top, left + width + 1, top + height + 1)
    assert np.array_equal(cutis.read_photo(path).view(box), pixels[box.slices])


@pytest.mark.parametrize("orientation", [1, 6, 7])
def test_a_reduced_jpeg_view_shows_the_same_place(tmp_path, orientation):
    large = np.array(Image.fromarray(QUARTERS).resize((4001, 3003), Image.Resampling.NEAREST))
    photo = cutis.read_photo(save_turned(large, tmp_path / "a.jpg", orientation))
    box = Box(1500, 1000, 3500, 2000)
    assert gap(photo.view(box, longest=200), np.asarray(Image.fromarray(large[box.slices]).reduce(10))) < 2


def test_display_p3_keeps_its_redness(tmp_path, datasets):
    profile = Image.open(datasets / "photo-formats/apple_gainmap_new.jpg").info["icc_profile"]
    original = Image.new("RGB", (64, 64), (200, 90, 80))
    stored = ImageCms.profileToProfile(original, ImageCms.createProfile("sRGB"), io.BytesIO(profile))
    stored.save(tmp_path / "a.png", icc_profile=profile)
    assert gap(np.asarray(stored), np.asarray(original)) > 5
    assert gap(cutis.read_photo(tmp_path / "a.png").pixels, np.asarray(original)) <= 1


def test_p3_named_by_code_points(tmp_path):
    # CSS Color 4 gives sRGB red as (0.9175, 0.2003, 0.1386) in Display P3.
    stored = Image.new("RGB", (64, 64), (234, 51, 35))
    stored.save(tmp_path / "a.heic", color_primaries=12, transfer_characteristics=13, quality=-1, chroma=444)
    stored.save(tmp_path / "plain.png")
    chunk = b"cICP" + bytes([12, 13, 0, 1])
    png = (tmp_path / "plain.png").read_bytes()
    (tmp_path / "a.png").write_bytes(png[:33] + b"\0\0\0\4" + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:])
    for name in ("a.heic", "a.png"):
        assert np.abs(cutis.read_photo(tmp_path / name).pixels[9, 9] - np.array([255, 0, 0])).max() < 9


@pytest.mark.parametrize(
    ("image", "name", "expected"),
    [
        (Image.fromarray(np.full((8, 8), 0x8080, np.uint16)), "a.png", (128, 128, 128)),
        (Image.new("RGBA", (8, 8), (0, 0, 0, 0)), "a.png", (255, 255, 255)),
        (Image.new("RGB", (8, 8), (9, 99, 199)).quantize(), "a.png", (9, 99, 199)),
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "a.jpg", (255, 0, 0)),
        (Image.new("RGB", (8, 8), (9, 99, 199)), "a.bmp", (9, 99, 199)),
    ],
)
def test_other_modes(tmp_path, image, name, expected):
    image.save(tmp_path / name)
    assert cutis.read_photo(tmp_path / name).view(longest=4)[1, 1].tolist() == pytest.approx(expected, abs=2)


def test_time_taken(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({0x9003: "2024:03:09 14:05:00", 0x9011: "+02:00"})
    Image.fromarray(QUARTERS).save(tmp_path / "a.jpg", exif=exif)
    assert cutis.read_photo(tmp_path / "a.jpg").taken == datetime(2024, 3, 9, 12, 5, tzinfo=UTC)


def test_dicom_keeps_spacing_and_time(tmp_path):
    path = dicom(QUARTERS.astype(np.uint16) * 257, tmp_path / "a", PixelSpacing=[0.05, 0.05], ContentDate="20240309")
    photo = cutis.read_photo(path)
    assert np.array_equal(photo.pixels, QUARTERS)
    assert (photo.mm_per_px, photo.taken) == (0.05, datetime(2024, 3, 9))


def test_oblong_dicom_pixels_give_no_scale(tmp_path):
    photo = cutis.read_photo(dicom(QUARTERS, tmp_path / "a.dcm", PixelSpacing=[0.05, 0.1]))
    assert photo.mm_per_px is None
    assert "not square" in photo.notes[0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff", "bmp", "avif", "heic", "dcm"])
def test_a_cut_off_file_is_named_in_one_line(tmp_path, mole, suffix):
    path = tmp_path / f"half.{suffix}"
    dicom(mole.pixels, path) if suffix == "dcm" else Image.fromarray(mole.pixels).save(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(cutis.InputError, match=rf"\A[^\n]*half\.{suffix}: [^\n]*cut off[^\n]*\Z"):
        cutis.read_photo(path)


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"hello", "not an image"), (None, "No such file")])
def test_other_faults(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    with pytest.raises(cutis.InputError, match=f"a.jpg: .*{cause}"):
        cutis.read_photo(tmp_path / "a.jpg")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [17_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.bmp")
    content = bytearray((tmp_path / "a.bmp").read_bytes())
    content[18:26] = struct.pack("<ii", side, side)
    (tmp_path / "a.bmp").write_bytes(content)
    with pytest.raises(cutis.InputError, match="260 MP"):
        cutis.read_photo(tmp_path / "a.bmp")


def test_real_files(datasets):
    folder = datasets / "photo-formats"
    photos = {path.name: cutis.read_photo(path) for path in folder.iterdir() if path.suffix != ".md"}
    assert len(photos) == 25
    assert all(photo.pixels.shape == (photo.height, photo.width, 3) for photo in photos.values())
    assert photos["arrow.heic"].pixels.shape == (4032, 3024, 3)
    for number in range(1, 9):
        expected = np.asarray(ImageOps.exif_transpose(Image.open(folder / f"Portrait_{number}.jpg")))
        assert gap(photos[f"Portrait_{number}.jpg"].pixels, expected) < 1
    assert gap(photos["SC_rgb_jpeg_dcmtk.dcm"].pixels, photos["SC_rgb_rle.dcm"].pixels) < 4
    assert 100 < photos["basn0g16.png"].pixels.mean() < 180
    assert "HDR" in photos["colors_hdr_p3.avif"].notes[0]


@pytest.mark.parametrize(
    ("written", "offset"),
    [("2024-03-09 14:05:00", ""), ("2024/03/09 14:05", "   :  "), ("2024:03:09 14:05:00", "+25:00")],
)
def test_a_date_that_bends_the_exif_rules_is_still_read(tmp_path, written, offset):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({0x9003: written, 0x9011: offset})
    Image.fromarray(QUARTERS).save(tmp_path / "a.jpg", exif=exif)
    assert cutis.read_photo(tmp_path / "a.jpg").taken == datetime(2024, 3, 9, 14, 5)


def test_a_deep_tiff_in_which_zero_is_white(tmp_path):
    Image.fromarray(np.full((8, 8), 0x4000, np.uint16)).save(tmp_path / "a.tiff", tiffinfo={262: 0})
    assert cutis.read_photo(tmp_path / "a.tiff").pixels[0, 0].tolist() == [191] * 3


@pytest.mark.parametrize(
    ("tags", "mm_per_px"),
    [
        ({"PixelSpacing": [0.005] * 2, "ImagerPixelSpacing": [0.005] * 2}, None),
        ({"PixelSpacing": [0.08] * 2, "NominalScannedPixelSpacing": [0.08] * 2}, None),
        ({"PixelSpacing": [1, 1]}, None),
        ({"PixelSpacing": ["0.1", ""]}, None),
        ({"PixelAspectRatio": [2, 1]}, None),
        ({"PixelSpacing": [0.02] * 2, "ImagerPixelSpacing": [0.005] * 2}, 0.02),
        ({"PixelSpacing": [1, 1], "PixelSpacingCalibrationType": "FIDUCIAL"}, 1),
    ],
)
def test_only_a_calibrated_dicom_spacing_is_a_scale(tmp_path, tags, mm_per_px):
    photo = cutis.read_photo(dicom(QUARTERS, tmp_path / "a.dcm", **tags))
    assert (photo.mm_per_px, len(photo.notes)) == (mm_per_px, int(mm_per_px is None))


@pytest.mark.filterwarnings("ignore:Invalid value for VR")
@pytest.mark.parametrize(
    ("tags", "taken"),
    [
        ({"AcquisitionDateTime": "2024", "ContentDate": "20240309"}, datetime(2024, 3, 9)),
        ({"StudyDate": "2024.03.09", "StudyTime": "14:05:00"}, datetime(2024, 3, 9, 14, 5)),
        ({"AcquisitionDate": "00000000", "StudyDate": "20240309"}, datetime(2024, 3, 9)),
        ({"AcquisitionDateTime": "2024030914", "TimezoneOffsetFromUTC": "+0200"}, datetime(2024, 3, 9, 12, tzinfo=UTC)),
    ],
)
def test_dicom_dates(tmp_path, tags, taken):
    assert cutis.read_photo(dicom(QUARTERS, tmp_path / "a.dcm", **tags)).taken == taken


def wrapped(image, path, syntax=pydicom.uid.JPEGBaseline8Bit, **options):
    """A JPEG inside a DICOM file whose header has the size of QUARTERS."""
    data = pydicom.dcmread(dicom(QUARTERS, path, PhotometricInterpretation="YBR_FULL_422"))
    image.save(jpeg := io.BytesIO(), "JPEG", **options)
    data.PixelData, data.file_meta.TransferSyntaxUID = pydicom.encaps.encapsulate([jpeg.getvalue()]), syntax
    data["PixelData"].VR = "OB"
    data.save_as(path)
    return path


def test_dicom_in_display_p3(tmp_path, datasets):
    profile = Image.open(datasets / "photo-formats/apple_gainmap_new.jpg").info["icc_profile"]
    red = Image.new("RGB", (128, 96), (234, 51, 35))
    named = dicom(np.asarray(red), tmp_path / "a", ColorSpace="DISPLAYP3")
    for path in (named, wrapped(red, tmp_path / "b", icc_profile=profile)):
        assert cutis.read_photo(path).pixels[9, 9].tolist() == pytest.approx([255, 0, 0], abs=9)


def test_dicom_that_would_come_out_wrong_is_refused(tmp_path):
    image = Image.fromarray(QUARTERS)
    for path, cause in {
        wrapped(image.rotate(90, expand=True), tmp_path / "a"): "says 128×96, but it holds 96×128",
        wrapped(image, tmp_path / "b", pydicom.uid.MPEG4HP41): "MPEG-4 .* is not read",
        dicom(QUARTERS, tmp_path / "c", PhotometricInterpretation="HSV"): "HSV is not read",
    }.items():
        with pytest.raises(cutis.InputError, match=cause):
            cutis.read_photo(path)
