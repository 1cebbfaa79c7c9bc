import numpy as np
import pytest
import skrebate
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.datasets import make_classification
from sklearn.utils.estimator_checks import check_estimator

from cutis.learn import ReliefF

TABLE_3_RANKS = [29, 11, 34, 19, 5, 21, 9, 26, 17, 32, 33, 23, 6, 2, 1, 18, 24]
TABLE_3_RANKS += [30, 10, 16, 12, 3, 28, 31, 27, 20, 25, 4, 22, 15, 8, 14, 7, 13]
TABLE_4 = [2, 4, 5, 7, 9, 13, 14, 15, 16, 19, 20, 21, 22, 26, 28, 30, 31, 32, 33, 34]


def test_the_papers_tables(datasets):
    table = np.genfromtxt(datasets / "uci-dermatology/dermatology.data", delimiter=",")
    table = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
    fitted = ReliefF(7, 20, target="numeric").fit(table[:, :34], table[:, 34])
    assert spearmanr(-fitted.feature_importances_, TABLE_3_RANKS).statistic > 0.98
    assert (fitted.get_support(indices=True) + 1).tolist() == TABLE_4


@pytest.mark.parametrize("columns", [12, 300])
def test_agrees_with_skrebate(columns):
    matrix, labels = make_classification(300, columns, random_state=0)
    theirs = skrebate.ReliefF(n_neighbors=7).fit(matrix, labels).feature_importances_
    np.testing.assert_allclose(ReliefF(7).fit(matrix, labels).feature_importances_, theirs, atol=1e-9)


def slowly(matrix, y, k, nominal, numeric):
    def differences(column, is_nominal):
        known = column[~np.isnan(column)]
        options = [known if np.isnan(value) else np.array([value]) for value in column]
        gaps = [[np.abs(a[:, None] - b) for b in options] for a in options]
        return [[(gap > 0 if is_nominal else gap / (np.ptp(known) or 1)).mean() for gap in row] for row in gaps]

    gaps = np.dstack([differences(column, f in nominal) for f, column in enumerate(matrix.T)])
    rows, weights, both, changes = len(y), 0, 0, 0
    for i in range(rows):
        order = [j for j in np.argsort(gaps[i].sum(axis=1).round(8), kind="stable") if j != i]
        if numeric:
            say = np.exp(-((np.arange(1, k + 1) / 50) ** 2))
            say, change = say / say.sum(), np.abs(y[order[:k]] - y[i]) / np.ptp(y)
            weights, both = weights + say @ gaps[i, order[:k]], both + say * change @ gaps[i, order[:k]]
            changes += say @ change
            continue
        for label in set(y):
            if near := [j for j in order if y[j] == label][:k]:
                factor = -1 if label == y[i] else np.mean(y == label) / np.mean(y != y[i])
                weights = weights + factor * gaps[i, near].mean(axis=0) / rows
    return both / changes - (weights - both) / (rows - changes) if numeric else weights


@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([0, 0.2]))
def test_ties_nominal_columns_and_gaps_follow_the_definition(seed, numeric, missing):
    rng = np.random.default_rng(seed)
    matrix = np.column_stack([rng.integers(0, 4, (24, 4)), rng.normal(size=24) * rng.integers(2)]).astype(float)
    matrix[rng.random(matrix.shape) < missing] = np.nan
    y = np.append(rng.integers(0, 3, 23), 3)
    fitted = ReliefF(4, target="numeric" if numeric else "class", nominal=[0, 1]).fit(matrix, y)
    np.testing.assert_allclose(fitted.feature_importances_, slowly(matrix, y, 4, [0, 1], numeric), atol=1e-7)


def test_it_finds_features_that_matter_only_together():
    matrix = np.random.default_rng(0).integers(0, 2, (400, 12))
    assert ReliefF(7, 2).fit(matrix, matrix[:, 3] ^ matrix[:, 8]).get_support(indices=True).tolist() == [3, 8]


@pytest.mark.parametrize("target", ["class", "numeric"])
def test_it_is_a_scikit_learn_estimator(target):
    results = check_estimator(ReliefF(3, 2, target), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []
