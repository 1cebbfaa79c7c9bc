import csv
import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

import cutis
from cutis.learn.model_file import ModelFile
from cutis.methods import read_model_file

GUEST = """
import numpy as np
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier

class Pixels:
    def __init__(self, side=8):
        self.side = side
    def rows(self, photos):
        print("a line that must not reach the JSON")
        return [np.ravel(Image.fromarray(photo).resize((self.side, self.side))) for photo in photos]
    def fit(self, photos, labels):
        self.knn = KNeighborsClassifier(1).fit(self.rows(photos), labels)
    def predict(self, photos):
        return self.knn.predict(self.rows(photos))
"""


def table(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_methods_side_by_side(cli, drawn_set, tmp_path):
    (tmp_path / "mine.py").write_text(GUEST)
    (tmp_path / "always.csv").write_text("image,p_nevus,p_melanoma\n" + "\n".join(f"{i},0.9,0.1" for i in range(24)))
    others = ["--with", "mine:Pixels,side=4", "--with", "always.csv"]
    options = ["--folds", 3, "--repeats", 2, "--by", "Tone", "--out", "out", "--json"]
    found = json.loads(cli("evaluate", "photo-head", drawn_set, *others, *options, cwd=tmp_path).stdout)
    assert found == json.loads((tmp_path / "out/metrics.json").read_text())
    assert found["metrics"]["accuracy"]["value"] > 0.85
    assert found["others"]["always.csv"]["metrics"]["accuracy"]["value"] == 0.5
    assert found["comparisons"]["always.csv"]["accuracy"]["p_value"] < 0.05
    assert {name: part["people"] for name, part in found["breakdown"]["Tone"].items()} == {
        "dark": 4,
        "light": 4,
        "medium": 4,
    }
    folds = table(tmp_path / "out/folds.csv")
    assert len(folds) == 48
    assert len({(row["repeat"], row["group"], row["fold"]) for row in folds}) == 24
    own = [row for row in table(tmp_path / "out/predictions.csv") if row["method"] == "photo-head"]
    assert np.mean([row["truth"] == row["label"] for row in own]) == pytest.approx(
        found["metrics"]["accuracy"]["value"]
    )


@pytest.mark.parametrize("with_ids", [True, False])
def test_random_labels_score_at_chance(datasets, tmp_path, monkeypatch, with_ids):
    """Each person has three near-duplicates, so any leak across folds would score near 1."""
    rng, rows = np.random.default_rng(0), ["image,label,group"]
    labels = rng.permutation(["nevus", "melanoma"] * 20)
    for person, path in enumerate(sorted((datasets / "pad-ufes-20/images").iterdir())[::17][:40]):
        for copy, side in enumerate((300, 280, 250)):
            Image.open(path).resize((side, side)).save(tmp_path / f"{person}-{copy}.jpg", quality=95 - 10 * copy)
            rows.append(f"{person}-{copy}.jpg,{labels[person]},{person if with_ids else ''}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    (tmp_path / "mine.py").write_text(GUEST)
    monkeypatch.chdir(tmp_path)
    found = cutis.evaluate(
        ["photo-head", "lesion-knn,neighbours=1,features=5", "mine:Pixels"], tmp_path, tmp_path / "out"
    )
    assert found.people == 40
    for standing in found.standings:
        assert standing.scores.figures["accuracy"].value < 0.5 + 2.6 * np.sqrt(0.25 / 40)


def test_training_and_predicting_need_no_pytorch(cli, drawn_set, tmp_path, monkeypatch):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError('torch', name='torch')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    cli("train", "photo-head", drawn_set, "--out", tmp_path / "m.cutis", "--set", "views=2")
    cli("predict", tmp_path / "m.cutis", drawn_set, "--out", tmp_path / "out")
    rows = table(tmp_path / "out/results.csv")
    assert [row["label"] for row in rows] == [("nevus", "melanoma")[int(row["image"][7:-4]) // 2 % 2] for row in rows]
    assert {row["refer"] for row in rows} == {"true"}  # twelve melanomas cannot vouch for a threshold
    cli("predict", "dermoscopy", drawn_set / "images/0.png", "--out", tmp_path / "out")
    assert table(tmp_path / "out/results.csv")[0]["status"] == "unsure"
    assert ".[train]" in cli("train", "photo-net", drawn_set, "--out", tmp_path / "n.cutis", status=2).stderr


def test_a_split_is_kept(drawn_set, tmp_path):
    folder = shutil.copytree(drawn_set, tmp_path / "set")
    header, *rows = (folder / "labels.csv").read_text().splitlines()
    rows = [f"{row},{'train' if index < 16 else 'val'}" for index, row in enumerate(rows)]
    (folder / "labels.csv").write_text("\n".join([f"{header},split", *rows]))
    assert cutis.train("photo-head", folder, tmp_path / "m.cutis").data[0].photos == 16
    found = cutis.evaluate([str(tmp_path / "m.cutis"), "photo-head"], folder, tmp_path / "out")
    assert [case.image for case in found.cases] == [f"images/{index}.png" for index in range(16, 24)]
    assert found.comparisons["photo-head"]["auc"].figure.value == 0
    assert found.warnings == []


def test_model_files_that_cannot_be_used(tmp_path):
    bundled = read_model_file("subject")
    pickled = io.BytesIO()
    np.savez(pickled, head=np.array([print], object))
    ModelFile(bundled.card, {"classifier.npz": pickled.getvalue()}).save(tmp_path / "pickle.cutis")
    with zipfile.ZipFile(tmp_path / "newer.cutis", "w") as archive:
        archive.writestr("card.json", '{"format_version": 2}')
    (tmp_path / "text.cutis").write_text("hello")
    for name, cause in [("pickle", "allow_pickle"), ("newer", "newer Cutis"), ("text", "not a Cutis model")]:
        with pytest.raises(cutis.InputError, match=f"{name}.cutis: .*{cause}"):
            cutis.load_model(tmp_path / f"{name}.cutis")
