import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from cutis.learn import ForwardKNN, HierarchicalClassifier
from cutis.learn.distances import bhattacharyya, intersection
from cutis.learn.hierarchy import pruned


@parametrize_with_checks([ForwardKNN(n_neighbors=3, max_features=3), HierarchicalClassifier(KNeighborsClassifier(3))])
def test_scikit_learns_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize("seed", range(3))
def test_selection_equals_scikit_learns(seed):
    rows, labels = make_classification(200, 12, n_informative=5, n_classes=3, random_state=seed)
    rows, folds = scale(rows), np.arange(200) % 5
    knn, splits = KNeighborsClassifier(5), PredefinedSplit(folds)
    ours = ForwardKNN(5, 4, keep_all=True).fit(rows, labels, groups=folds)
    theirs = SequentialFeatureSelector(knn, n_features_to_select=4, cv=splits).fit(rows, labels)
    assert sorted(ours.selected_) == theirs.get_support(indices=True).tolist()
    chosen = theirs.transform(rows)
    assert ours.scores_[-1] == pytest.approx(cross_val_score(knn, chosen, labels, cv=splits).mean())
    assert ours.predict_proba(rows + 0.1) == pytest.approx(knn.fit(chosen, labels).predict_proba(chosen + 0.1))


def test_distances_by_their_formulas():
    rng = np.random.default_rng(0)
    means, spreads = rng.normal(size=(2, 3)), [np.cov(rng.normal(size=(3, 9))) for _ in range(2)]
    rows = np.c_[means, np.reshape(spreads, (2, 9))]
    gap, both = means[0] - means[1], np.mean(spreads, axis=0)
    expected = (
        gap @ np.linalg.inv(both) @ gap / 8 + np.log(np.linalg.det(both) / np.sqrt(np.linalg.det(spreads).prod())) / 2
    )
    assert bhattacharyya(rows, rows) == pytest.approx(np.array([[0, expected], [expected, 0]]))
    assert intersection(np.array([[0.5, 0.5, 0, 0]]), np.array([[0.2, 0.3, 0.5, 0]])).item() == pytest.approx(0.5)


def test_a_block_is_selected_as_one_feature():
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 2
    histograms = np.array([rng.dirichlet([4, 4, 1, 1] if label else [1, 1, 4, 4]) for label in labels])
    rows = np.c_[rng.normal(size=(120, 3)), histograms]
    knn = ForwardKNN(5, 1, blocks={"intersection": (3, 7)}).fit(rows[:80], labels[:80])
    assert knn.selected_.tolist() == [3]
    assert knn.score(rows[80:], labels[80:]) > 0.9


def test_a_tree_shrinks_to_the_classes_present():
    tree = [["ak", "bcc", "mel"], ["nv", "sk", "mel"]]
    assert pruned(tree, {"bcc", "mel", "nv"}) == [["bcc", "mel"], ["nv", "mel"]]
    assert pruned(tree, {"bcc", "nv", "sk"}) == ["bcc", ["nv", "sk"]]
    assert pruned(tree, {"mel", "nv"}) == ["nv", "mel"]
    assert pruned(tree, {"bcc", "mel"}) == ["bcc", "mel"]


def test_a_class_on_both_sides_mends_a_miss_at_the_root():
    # The root sees one melanoma among the nevi and outvotes it; the node below, weighing classes, does not.
    rows = np.array([[0.0]] * 3 + [[1.0]] * 2 + [[9.0]] + [[9.1], [9.2]] + [[20.0]] * 30)
    labels = ["bcc"] * 3 + ["mel"] * 3 + ["nv"] * 32

    class Node(ForwardKNN):
        def fit(self, X, y):
            self.balanced = len(X) < len(rows)
            return super().fit(X, y)

    for tree, expected in [([["bcc", "mel"], "nv"], "nv"), ([["bcc", "mel"], ["nv", "mel"]], "mel")]:
        assert HierarchicalClassifier(Node(3), tree).fit(rows, labels).predict([[9.0]]) == [expected]
