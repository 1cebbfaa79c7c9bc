import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cutis import History, InputError
from cutis.learn.model import Prediction
from cutis.lesions import bundled
from cutis.lesions.classes import as_known_to, can_refer, p_malignant
from cutis.lesions.history import RED_FLAGS, SITES, SYMPTOMS
from cutis.lesions.referral import threshold_for_sensitivity


@given(
    st.sampled_from(["closeup", "dermoscopy"]),
    st.integers(0, 10_000),
    st.none() | st.floats(0, 100),
    st.none() | st.sampled_from(SITES),
    st.dictionaries(st.sampled_from(SYMPTOMS), st.booleans()),
    st.sampled_from(SYMPTOMS),
)
def test_no_symptom_lowers_concern(kind, seed, age, site, symptoms, one_more):
    model = bundled.classifier(kind)
    shares = [5 if name == "nevus" else 0.15 for name in model.classes]
    seen = Prediction.most_probable(model.classes, np.random.default_rng(seed).dirichlet(shares))
    histories = [History(), *(History(age, site, s) for s in ({}, symptoms, symptoms | {one_more: True}))]
    photo_alone, without, answered, with_more = (model.referral.apply(seen, history) for history in histories)
    chances = [p_malignant(result.probabilities) for result in (without, answered, with_more)]
    assert np.diff(chances).min() > -1e-8
    assert photo_alone.refer <= without.refer <= answered.refer <= with_more.refer
    assert with_more.refer or one_more not in RED_FLAGS
    assert sum(with_more.probabilities.values()) == pytest.approx(1)


def test_the_threshold_keeps_its_promise():
    # Scores are uniform, so a threshold's true sensitivity is one minus itself.
    rng = np.random.default_rng(0)
    kept = np.mean([threshold_for_sensitivity(rng.random(300)) <= 0.05 for _ in range(500)])
    assert 0.77 < kept < 0.92
    assert threshold_for_sensitivity(rng.random(20)) == 0


def test_history_as_people_write_it():
    row = {"age_approx": "55.0", "region": "Back of left HAND", "itchy": "Yes", "grew": "UNK", "bleeding": "FALSE"}
    history = History.from_columns(row)
    assert (history.age, history.region, history.symptoms) == (55, "hand", {"itch": True, "bleed": False})
    for wrong, cause in [({"age": "1970"}, "age 1970"), ({"site": "xyz"}, "xyz"), ({"bleed": "a bit"}, "column bleed")]:
        with pytest.raises(InputError, match=f"row 4.*{cause}"):
            History.from_columns(wrong, "row 4")


def test_class_names():
    assert as_known_to(["benign_keratosis", "nevus"], "Seborrheic keratosis") == "benign_keratosis"
    assert can_refer(["MEL", "Naevus"])
    assert not can_refer(["melanoma", "nevus", "merkel cell"])
