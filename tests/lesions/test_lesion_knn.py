import cv2
import numpy as np
import pytest
from PIL import Image

import cutis
from cutis.jobs.datasets import load_data
from cutis.lesions.descriptors import lesion_features
from cutis.lesions.knn import LesionKnn
from cutis.synthetic.lesions import draw_lesion

MALIGNANT = ["AK", "BCC", "IEC", "MEL", "SCC"]
BENIGN = ["DF", "ML", "PYO", "SK", "VASC"]


def test_a_tree_with_all_ten_leaves(tmp_path):
    rows = ["image,label,group,split"]
    (tmp_path / "masks").mkdir()
    for index in range(80):
        code = index % 10
        sample = draw_lesion(index, (128, 128), diameter_mm=9, irregularity=0.3, at_mm=(index % 7 - 3, index % 9 - 4))
        pixels = sample.pixels + sample.mask[..., None] * np.array([code // 5 * 70, 0, code % 5 * 30], np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")
        Image.fromarray(sample.mask).save(tmp_path / f"masks/{index}.png")
        rows.append(f"{index}.png,{(MALIGNANT + BENIGN)[code]},{index},{'train' if index < 60 else 'val'}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    card = cutis.train("lesion-knn", tmp_path, tmp_path / "m.cutis", {"neighbours": "3", "given_masks": "yes"})
    model = cutis.load_model(tmp_path / "m.cutis")
    assert model.estimator.tree_ == [MALIGNANT, [*BENIGN, "MEL"]]
    assert card.holds_cases
    assert next(iter(card.figures.values()))["accuracy"].value >= 0.85
    prediction = model.predict(cutis.read_photo(tmp_path / "77.png"))
    assert prediction.label == prediction.neighbours[0].label == "PYO"
    assert int(prediction.neighbours[0].image.removesuffix(".png")) % 10 == 7


def test_a_users_own_tree(drawn_set):
    cases = load_data(drawn_set).cases
    assert LesionKnn(tree='[["MEL", "BCC"], ["Naevus"]]').fit(cases).estimator.tree_ == ["melanoma", "nevus"]
    with pytest.raises(cutis.UsageError, match="no leaf for nevus"):
        LesionKnn(tree='["melanoma", "bcc"]').fit(cases)


def test_highlights_do_not_count(mole):
    shiny = cv2.circle(mole.pixels.copy(), (240, 180), 14, (255, 255, 255), -1)
    plain, found = (lesion_features(pixels, mole.mask)["colour_gaussian"] for pixels in (mole.pixels, shiny))
    assert found == pytest.approx(plain, rel=0.1)
