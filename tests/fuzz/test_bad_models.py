import re
from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cutis import InputError
from cutis.learn.booster_check import checked_booster
from cutis.learn.graph_check import check_graph
from cutis.learn.model_file import Figure, ModelFile, pack, unpack
from cutis.methods import BUNDLED, load_model, read_model_file


def saved_again(folder, name, change=lambda parts: parts, **card):
    """With another seed on its card, so that it is checked as a stranger's file is."""
    file = read_model_file(name)
    ModelFile(replace(file.card, seed=12345, **card), change(dict(file.parts))).save(path := folder / "m.cutis")
    assert file.is_bundled
    return path


def changing(part, array, change):
    def changed(parts):
        arrays = unpack(parts[part])
        return parts | {part: pack(**arrays | {array: change(arrays[array])})}

    return changed


def without(part):
    return lambda parts: {name: content for name, content in parts.items() if name != part}


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_models_pass_the_checks_that_they_are_spared(tmp_path, name):
    file = ModelFile.read(saved_again(tmp_path, name))
    assert not file.is_bundled
    assert list(load_model(file).classes) == file.card.classes


@pytest.mark.parametrize(
    ("name", "change", "card", "cause"),
    [
        ("differential", dict, {"classes": "abcdef"}, "card is damaged .classes"),
        ("differential", dict, {"classes": ["a"] * 6}, "a class twice"),
        ("differential", dict, {"classes": ["a", "b"]}, "do not fit"),
        ("differential", dict, {"kind": "any"}, "cannot be of the kind"),
        ("differential", changing("bayes.npz", "log_chances", lambda a: np.where(a, a * np.inf, 0)), {}, "0 and 1"),
        ("differential", changing("bayes.npz", "calibration", lambda a: a + 1e6), {}, "0 and 1"),
        ("eczema", changing("head.npz", "head", lambda a: a * np.nan), {}, "not numbers"),
        ("eczema", changing("head.npz", "head", lambda a: a[1:]), {}, "damaged"),
        ("closeup", without("referral.npz"), {}, "'referral.npz' is missing"),
        ("dermoscopy", without("classifier.onnx"), {}, "network is missing"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_parts_that_do_not_fit_are_refused_at_loading(tmp_path, name, change, card, cause):
    with pytest.raises(InputError, match=f"m.cutis: .*{cause}"):
        load_model(saved_again(tmp_path, name, change, **card))


def test_half_an_interval_on_a_card_is_left_out():
    assert str(Figure(0.5, 0.25)) == "0.500"


def booster(rows, classes, leaves=8):
    options = {"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}
    options |= {"num_leaves": leaves, "min_data_in_leaf": 1, "min_data_in_bin": 1, "num_threads": 1, "verbose": -1}
    return lightgbm.train(options, lightgbm.Dataset(rows, np.arange(len(rows)) % classes), 3)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(2, 4), st.integers(2, 12), st.sampled_from([0, 1e-20, 1, 1e20]))
def test_a_checked_booster_predicts_as_lightgbms_own(seed, classes, leaves, scale):
    rows = scale * np.random.default_rng(seed).normal(size=(40, 3))
    own = booster(rows, classes, leaves)
    checked = lightgbm.Booster(model_str=checked_booster(own.model_to_string().encode()))
    for options in ({"raw_score": True}, {"pred_contrib": True}):
        assert np.array_equal(*(one.predict(rows, num_threads=1, **options) for one in (own, checked)))


@pytest.mark.parametrize(
    "line", ["left_child=0", "right_child=999", "split_feature=99999", "num_leaves=9", "decision_type=1", "num_class=0"]
)
def test_trees_that_would_hang_or_crash_lightgbm(line):
    text = booster(np.random.default_rng(0).normal(size=(40, 3)), 2).model_to_string()
    with pytest.raises(InputError, match="trees are damaged"):
        checked_booster(re.sub(rf"{line.split('=')[0]}=-?\d+", line, text, count=1).encode())


def test_graphs_that_could_read_a_file_or_never_end():
    onnx = pytest.importorskip("onnx", reason='needs the extra `train`: pip install ".[train]"')
    helper, outside = onnx.helper, onnx.numpy_helper.from_array(np.zeros(4, np.uint8), "w")
    outside.data_location = onnx.TensorProto.EXTERNAL
    outside.external_data.add(key="location", value="notes.txt")
    branch = helper.make_graph([], "branch", [], [], [outside])
    for nodes, weights, cause in [
        ([], [outside], "a file outside"),
        ([helper.make_node("Constant", [], ["w"], value=outside)], [], "a file outside"),
        ([helper.make_node("If", ["c"], ["w"], then_branch=branch)], [], "a file outside"),
        ([helper.make_node("Loop", [], [])], [], "uses Loop"),
        ([helper.make_node("EPContext", [], [], domain="com.microsoft")], [], "uses com.microsoft"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_graph(helper.make_model(helper.make_graph(nodes, "net", [], [], weights)).SerializeToString())
