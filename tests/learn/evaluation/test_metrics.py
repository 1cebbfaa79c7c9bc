import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as reference

from cutis.learn.data.case import Case
from cutis.learn.evaluation import metrics
from cutis.learn.evaluation.protocol import Result
from cutis.learn.evaluation.scores import Question, paired_differences, score
from cutis.learn.model import Prediction


def scored(truth, chances, groups=None, question=None):
    classes = "abcd"[: chances.shape[1]]
    cases = [Case(str(i), None, classes[t], str(i if groups is None else groups[i])) for i, t in enumerate(truth)]
    return score(cases, [[Result(Prediction.most_probable(classes, row)) for row in chances]], question or Question())


def random_answers(seed, classes, count=60):
    rng = np.random.default_rng(seed)
    truth = np.r_[np.arange(classes), rng.integers(0, classes, count)]
    votes = rng.integers(1, 5, (len(truth), classes)) + 2 * np.eye(classes)[truth]  # whole numbers make ties
    return truth, votes / votes.sum(axis=1, keepdims=True)


@given(st.integers(0, 1000), st.integers(3, 4))
def test_metrics_equal_scikit_learns(seed, classes):
    truth, chances = random_answers(seed, classes)
    named = chances.argmax(axis=1)
    tables = reference.multilabel_confusion_matrix(truth, named)
    expected = {
        "accuracy": reference.accuracy_score(truth, named),
        "balanced_accuracy": reference.balanced_accuracy_score(truth, named),
        "precision": reference.precision_score(truth, named, average="macro", zero_division=0),
        "sensitivity": reference.recall_score(truth, named, average="macro"),
        "specificity": np.mean(tables[:, 0, 0] / tables[:, 0].sum(axis=1)),
        "npv": np.mean(tables[:, 0, 0] / tables[:, :, 0].sum(axis=1)),
        "f1": reference.f1_score(truth, named, average="macro"),
        "kappa": reference.cohen_kappa_score(truth, named),
        "auc": reference.roc_auc_score(truth, chances, multi_class="ovr"),
        "brier": reference.brier_score_loss(truth, chances),
    }
    figures = scored(truth, chances).figures
    assert {name: figures[name].value for name in expected} == pytest.approx(expected)


def test_two_classes_speak_of_the_positive_one():
    truth, chances = random_answers(0, 2)
    figures = scored(truth, chances, question=Question("a")).figures
    assert figures["sensitivity"].value == pytest.approx(reference.recall_score(truth, chances.argmax(1), pos_label=0))


def test_weights_count_as_copies():
    truth, chances = random_answers(1, 2)
    weights = np.random.default_rng(0).integers(0, 4, (1, len(truth))).astype(float)
    expected = reference.roc_auc_score(truth, chances[:, 1], sample_weight=weights[0])
    assert metrics.auc(truth == 1, chances[:, 1], weights) == pytest.approx([expected])


def test_calibration_error_by_hand():
    right, confidence = np.array([1, 0, 1, 1]), np.array([0.95, 0.95, 0.65, 0.65])
    assert metrics.calibration_error(right, confidence, np.ones((1, 4))) == pytest.approx([(0.45 + 0.35) / 2])


def test_mask_scores_by_hand():
    found = metrics.mask_scores(np.array([1, 1, 1, 0], bool), np.array([0, 1, 1, 0], bool))
    assert found == pytest.approx({"dice": 0.8, "jaccard": 2 / 3, "area_error": 0.5})


def test_more_photos_of_the_same_people_do_not_narrow_an_interval():
    truth, chances = random_answers(2, 3, count=200)
    once = scored(truth, chances).figures["accuracy"]
    tenfold = scored(truth.repeat(10), chances.repeat(10, axis=0), np.arange(len(truth)).repeat(10)).figures["accuracy"]
    assert (tenfold.low, tenfold.high) == pytest.approx((once.low, once.high))
    assert once.high - once.low == pytest.approx(2 * 1.96 * np.sqrt(once.value * (1 - once.value) / 203), rel=0.15)


def test_the_paired_test_sees_a_small_steady_gain():
    truth, chances = random_answers(3, 3, count=200)
    mended = chances.copy()
    wrong = np.flatnonzero(chances.argmax(axis=1) != truth)[:9]
    mended[wrong] = np.eye(3)[truth[wrong]]
    better, plain = scored(truth, mended), scored(truth, chances)
    assert better.figures["accuracy"].low < plain.figures["accuracy"].high
    assert paired_differences(better, plain)["accuracy"].p_value < 0.01
    assert paired_differences(plain, plain)["accuracy"].p_value == 1


def test_with_no_mistake_the_interval_is_the_exact_binomial_one_over_people():
    truth, people = np.repeat([0] * 4 + [1] * 8, 3), np.repeat(range(12), 3)
    figures = scored(truth, np.eye(2)[truth], people, Question("a")).figures
    for name, count in {"accuracy": 12, "sensitivity": 4, "specificity": 8, "auc": 4, "balanced_accuracy": 4}.items():
        assert (figures[name].low, figures[name].high) == pytest.approx(binomtest(count, count).proportion_ci())
    assert figures["unsure_share"].high == pytest.approx(binomtest(0, 12).proportion_ci().high)
