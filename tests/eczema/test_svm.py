from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import cutis
from cutis.eczema.pixel_features import FEATURE_SETS, Planes, Scene
from cutis.eczema.preparation import Scaling, oversampled, without_tomek_links
from cutis.learn.evaluation.metrics import mask_scores
from cutis.learn.kernel_svm import KernelMachine
from cutis.synthetic.hands import draw_hand


def figures(evaluation):
    return {s.trial.name: {name: f.value for name, f in s.scores.figures.items()} for s in evaluation.standings}


def test_the_trivial_rules_give_the_papers_table_2(tmp_path):
    for folder in ("images", "masks", "skin_masks"):
        (tmp_path / folder).mkdir()
    for index in range(2):
        noise = np.random.default_rng(index).integers(0, 256, (640, 625, 3), np.uint8)
        Image.fromarray(noise).save(tmp_path / f"images/{index}.png")
        Image.fromarray((np.arange(400_000) < 50_960).reshape(640, 625)).save(tmp_path / f"masks/{index}.png")
        Image.new("L", (625, 640), 255).save(tmp_path / f"skin_masks/{index}.png")
    found = figures(
        cutis.evaluate(["coin-flip", "no-eczema", "all-eczema"], tmp_path, tmp_path / "o", cutis.Protocol(2))
    )
    names = ("accuracy", "sensitivity", "precision", "specificity", "f1", "area_error")
    table = {
        "coin-flip": (50.00, 49.99, 12.73, 50.00, 20.30, 37.26),
        "no-eczema": (87.26, 0, 0, 100, 0, 12.74),
        "all-eczema": (12.74, 100, 12.74, 0, 22.60, 87.26),
    }
    for rule, expected in table.items():
        assert [100 * found[rule][name] for name in names] == pytest.approx(
            expected, abs=0.4 if "coin" in rule else 0.01
        )


def test_the_machine_equals_libsvm():
    rows = np.random.default_rng(0).normal(size=(600, 20))
    svc = SVC(gamma=0.05).fit(rows[:300], rows[:300, 0] * rows[:300, 1] > 0)
    assert KernelMachine.of(svc)(rows) == pytest.approx(svc.decision_function(rows), abs=1e-4)


def test_tomek_removal_and_smote():
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(300, 2)), (np.arange(300) < 60).astype(int)
    kept, classes = without_tomek_links(rows, labels)
    nearest = (cdist(kept, kept) + np.diag(np.full(len(kept), np.inf))).argmin(axis=1)
    assert not ((nearest[nearest] == np.arange(len(kept))) & (classes[nearest] != classes)).any()
    assert classes.sum() == 60 < len(kept) < 300
    assert np.bincount(oversampled(kept, classes, 0)[1]).tolist() == [len(kept) - 60] * 2


def test_a_weak_feature_is_transformed():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    rows = np.c_[labels + rng.normal(size=2000), rng.normal(size=2000) * (1 + 3 * labels)]
    scaling = Scaling.fit(rows, labels)
    assert scaling.transforms[0] == 0
    assert np.corrcoef(scaling(rows)[:, 1], labels)[0, 1] > 0.4


def test_the_six_sets_have_their_sizes():
    scene = Scene(draw_hand(size=(50, 60)).pixels, np.ones((60, 50), bool))
    sizes = [Planes.of(scene, one, np.ones((40, 8))).features(5).shape[2] for one in FEATURE_SETS.values()]
    assert sizes == [40, 12 + 5, 40 + 12 + 10, 40 + 36 + 15, 40 + 36 + 15, 36 + 15]


def test_train_save_and_predict_both_ways(drawn_hands, tmp_path):
    settings = {"features": "T40/CM3/GLCM3/TL/S", "window": 15, "pixels": 2000, "side_photos": 4}
    assert cutis.train("eczema-svm", drawn_hands, tmp_path / "m.cutis", settings).holds_cases
    model, sample = cutis.load_model(tmp_path / "m.cutis"), draw_hand(99, (300, 360), patches=[((5, 5), 25)])
    assert set(model.machines) == {"any", "palm", "back"}
    photo = cutis.Photo.from_pixels(sample.pixels)
    quick, exact = (cutis.measure_eczema(photo, m, "palm").eczema.mask for m in (model, replace(model, exact=True)))
    assert mask_scores(exact, sample.eczema)["dice"] > 0.8
    assert (quick == exact)[sample.skin].mean() > 0.99


def test_methods_side_by_side_under_the_papers_protocol(drawn_hands, tmp_path):
    names = [
        "eczema-svm,window=15,pixels=1000",
        "patch-head,views=1",
        "colour-kmeans",
        "texton-knn,window=15,pixels=300",
    ]
    evaluation = cutis.evaluate([*names, "all-eczema"], drawn_hands, tmp_path, cutis.Protocol(2, tuning_quarter=True))
    assert sorted(len(case.raters) for case in evaluation.cases) == [3] * 6
    found = figures(evaluation)
    assert all(found[name]["f1"] > found["all-eczema"]["f1"] + 0.15 for name in names)
    assert "equal F1" in (tmp_path / "report.html").read_text(encoding="utf-8")
