import csv
import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

import cutis
from cutis.batch import Outcome, find_items, run_batch


def rows_of(out):
    with (out / "results.csv").open(encoding="utf-8") as file:
        return {row["image"]: row for row in csv.DictReader(file)}


@pytest.fixture
def photos(tmp_path, mole):
    for name in ("a.jpg", "sub/A.png", "b.jpg"):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mole.pixels).save(tmp_path / "in" / name)
    return tmp_path / "in"


def test_a_folder_with_a_bad_file(cli, photos, tmp_path, mole):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRETPLACE"
    Image.fromarray(mole.pixels).save(photos / "=turned.jpg", exif=exif)
    (photos / "empty.jpg").touch()
    out = tmp_path / "out"
    done = cli("analyze", photos, "--out", out, "--json", "--mm-per-px", 0.05, status=1)
    assert [row["status"] == "error" for row in json.loads(done.stdout)] == [False, False, False, True, False]
    assert "empty.jpg: the file is empty" in done.stderr
    rows = rows_of(out)
    assert list(rows) == ["'=turned.jpg", "a.jpg", "b.jpg", "empty.jpg", "sub/A.png"]
    assert (rows["empty.jpg"]["refer"], rows["b.jpg"]["p_vascular_lesion"]) == ("", "")
    assert float(rows["b.jpg"]["diameter_mm"]) == pytest.approx(7, rel=0.03)
    masks = {path.relative_to(out / "masks").as_posix(): np.array(Image.open(path)) for path in out.rglob("*.png")}
    assert set(masks) == {"=turned.png", "a.jpg.png", "b.png", "sub/A.png.png"}
    assert masks["=turned.png"].shape == (480, 360)
    assert np.unique(masks["b.png"]).tolist() == [0, 255]
    assert np.count_nonzero(masks["b.png"]) == int(rows["b.jpg"]["area_px"])
    assert not any(b"SECRETPLACE" in path.read_bytes() for path in out.rglob("*") if path.is_file())


def test_a_rerun_reuses_only_what_matches(photos):
    out, seen = photos / "out", []

    def run(options):
        def work(item, photo):
            seen.append(item.image)
            return Outcome({"status": "ok"}, pictures={"masks": b"mask"} if photo.width > 10 else {})

        seen.clear()
        run_batch(find_items([photos], out), out, work, lambda item: options)
        return sorted(seen)

    assert run(1) == ["a.jpg", "b.jpg", "sub/A.png"]
    assert run(1) == []
    Image.new("RGB", (5, 5)).save(photos / "b.jpg")
    (out / "masks/a.jpg.png").unlink()
    assert run(1) == ["a.jpg", "b.jpg"]
    assert not (out / "masks/b.png").exists()
    assert len(run(2)) == 3


def test_files_of_one_name_stay_apart(photos, tmp_path):
    shutil.copy(photos / "b.jpg", photos / "sub/b.jpg")
    items = find_items([photos / "b.jpg", photos / "sub/b.jpg", photos / "b.jpg"], tmp_path / "out")
    assert [(item.image, item.stem) for item in items] == [("b.jpg", "b.jpg"), ("sub/b.jpg", "sub/b.jpg")]


def test_a_data_sets_own_masks_are_never_overwritten(drawn_set):
    with pytest.raises(cutis.UsageError, match="did not write"):
        cutis.analyze_files([drawn_set / "images"], drawn_set)


def test_metadata(photos, tmp_path):
    (tmp_path / "m.csv").write_text(
        "My moles\nPhoto;Age;Site;Bleeding\nb;41;left arm;yes\nsub/A.png;41;toenail;\nz.jpg;;;"
    )
    cutis.analyze_files([photos], tmp_path / "out", metadata=tmp_path / "m.csv")
    rows = rows_of(tmp_path / "out")
    assert (rows["b.jpg"]["refer"], rows["b.jpg"]["reason"][:11]) == ("true", "It has bled")
    assert (rows["sub/A.png"]["refer"], rows["sub/A.png"]["label"]) == ("true", "")
    assert "no row for this photo" in rows["a.jpg"]["notes"]


def test_a_red_flag_under_another_name_is_not_passed_over(photos, tmp_path):
    (tmp_path / "m.csv").write_text("image,age,Has it changed?\nb.jpg,41,yes")
    with pytest.raises(cutis.InputError, match="has_it_changed"):
        cutis.analyze_files([photos], tmp_path / "out", metadata=tmp_path / "m.csv")
