"""Model files: the zip, the card, arrays, settings and LightGBM's text. A model that loads must also work."""

from functools import partial
from pathlib import Path

import damage
import numpy as np
from PIL import Image

from cutis.differential.ranking import differentials
from cutis.jobs.train import model_file
from cutis.learn.data.case import Case
from cutis.learn.model_file import ModelFile
from cutis.methods import BUNDLED, load_model, make_method
from cutis.photo.model import Photo
from cutis.synthetic.lesions import draw_lesion

PHOTO = Photo.from_pixels(draw_lesion(99, (80, 72), diameter_mm=9).pixels)
PATH = Path("model.cutis")


def trained(name, cases, **settings):
    method = make_method(name, settings)
    kind = "table" if method.reads_tables else "any"
    model_file(name, method, method.fit(cases), cases, "drawn", "", 0, kind).save(PATH)
    use(content := PATH.read_bytes())
    return content


def use(content):
    PATH.write_bytes(content)
    model = load_model(file := ModelFile.read(PATH))
    assert file.fingerprints.shape[1:] == (72,)
    [str(figure) for figures in file.card.figures.values() for figure in figures.values()]
    if file.card.kind == "table":
        matrix, _ = model.inputs.encode([dict.fromkeys(model.inputs.columns, text) for text in ("", "0", "3", "red")])
        answers = [result.probabilities for result in differentials(model, matrix)]
    else:
        answers = [model.predict(PHOTO, {"age": "70", "bleed": "yes", "side": "back"}).probabilities]
    assert all(set(chances) == set(model.classes) for chances in answers)
    assert not model.classes or all(np.isclose(sum(chances.values()), 1) for chances in answers)
    return answers


def inside(content, only, rng):
    with np.errstate(all="ignore"):
        use(damage.in_archive(rng, content, only))


def outside(content, expected, rng):
    assert use(damage.in_bytes(rng, content)) == expected


def drawn_cases():
    for index in range(12):
        sample = draw_lesion(index, (80, 72), diameter_mm=9, tone=("light", "medium", "dark")[index % 3])
        Image.fromarray(sample.pixels).save(path := Path(f"{index}.png"))
        read = partial(lambda mask, *_: mask, sample.mask)
        skin = partial(lambda mask, *_: mask, np.ones_like(sample.mask))
        yield Case(path.name, path, "abc"[index % 3], str(index), {"side": ("palm", "back")[index % 2]}, read, "", skin)


def cases():
    bayes, photos = BUNDLED["differential"].read_bytes(), list(drawn_cases())
    cells = [{"size": str(index), "colour": ("red", "blue")[index % 2]} for index in range(12)]
    rows = [Case(str(i), PATH, "ab"[i % 2], str(i), row, is_row=True) for i, row in enumerate(cells)]
    yield "the zip's bytes", 200, partial(outside, bayes, use(bayes))
    yield "the card", 120, partial(inside, bayes, "card")
    yield "table-bayes", 120, partial(inside, bayes, "")
    yield "table-knn", 120, partial(inside, trained("table-knn", rows), "knn|inputs")
    boosted = trained("maxtree-gbm", photos, trees=3)
    yield "LightGBM", 40, partial(inside, boosted, "booster")
    yield "maxtree-gbm", 15, partial(inside, boosted, "trees")
    yield (
        "lesion-knn",
        20,
        partial(inside, trained("flat-knn", photos, features=2, given_masks=True), "node|cases|tree"),
    )
    svm = trained("eczema-svm", photos[:4], pixels=200, size=80, window=11, side_photos=2)
    yield "eczema-svm", 10, partial(inside, svm, "svm|scaling|machine|textons")
    yield "photo-head", 12, partial(inside, BUNDLED["closeup"].read_bytes(), "classifier|referral")
