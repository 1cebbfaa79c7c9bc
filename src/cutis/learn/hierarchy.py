"""A tree of classifiers, each of which chooses among the branches below it."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data

from cutis.arrays import Array

Tree: TypeAlias = "str | int | Sequence[Tree]"


def leaves(tree: Tree) -> list[Any]:
    return [leaf for branch in tree for leaf in leaves(branch)] if isinstance(tree, list | tuple) else [tree]


def pruned(tree: Tree, present: Collection[Any]) -> Any:
    """The tree without absent classes, or branches that then add none of their own."""
    if not isinstance(tree, list | tuple):
        return tree if tree in present else []
    kept: list[Tree] = []
    for branch in (pruned(branch, present) for branch in tree):
        if set(leaves(branch)) - set(leaves(kept)):
            kept = [other for other in kept if set(leaves(other)) - set(leaves(branch))] + [branch]
    return kept[0] if len(kept) == 1 else kept


def branchings(tree: Tree) -> Iterator[Sequence[Tree]]:
    """Every node that has branches, the root first."""
    if isinstance(tree, list | tuple):
        yield tree
        for branch in tree:
            yield from branchings(branch)


class HierarchicalClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits a copy of `estimator` at each node of `tree`, a nested list of classes.

    A class may stand in several branches. A node learns to send it down the first of them, and
    the others learn it too, so that they can mend that node's misses. `predict` follows the best
    branch at each node. `predict_proba` multiplies along each path and adds a class's paths, so
    with more than one node its largest class may differ. With no tree there is one node.
    """

    def __init__(self, estimator: Any, tree: Any = None) -> None:
        self.estimator = estimator
        self.tree = tree

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        classes = self.classes_.tolist()
        if self.tree is not None and (missing := set(classes) - set(leaves(self.tree))):
            raise ValueError(f"The tree has no leaf for {', '.join(sorted(map(str, missing)))}.")
        self.tree_ = pruned(classes if self.tree is None else self.tree, classes)
        self.estimators_, self.members_ = [], []
        for node in branchings(self.tree_):
            branch_of = {leaf: i for i, branch in reversed(list(enumerate(node))) for leaf in leaves(branch)}
            members = np.flatnonzero([label in branch_of for label in y])
            grouped = groups is not None and has_fit_parameter(self.estimator, "groups")
            extra = {"groups": np.asarray(groups)[members]} if grouped else {}
            self.estimators_.append(clone(self.estimator).fit(X[members], [branch_of[c] for c in y[members]], **extra))
            self.members_.append(members)
        return self

    def predict_proba(self, X: Any) -> Array:
        return self._descend(X, decisive=False)

    def predict(self, X: Any) -> Array:
        best = self._descend(X, decisive=True).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def deciding_node(self, row: Array) -> int:
        """The index in `estimators_` of the last node on one row's path."""
        nodes, branch, index = list(branchings(self.tree_)), self.tree_, 0
        while isinstance(branch, list):
            index = next(i for i, node in enumerate(nodes) if node is branch)
            branch = branch[self.estimators_[index].predict(row[None])[0]]
        return index

    def _descend(self, X: Any, decisive: bool) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False)
        result = np.zeros((len(X), len(self.classes_)))
        estimators = iter(self.estimators_)

        def visit(node: Tree, reach: Array) -> None:
            if not isinstance(node, list):
                result[:, self.classes_.tolist().index(node)] += reach
                return
            estimator = next(estimators)
            shares = np.zeros((len(X), len(node)))
            shares[:, estimator.classes_] = estimator.predict_proba(X)
            if decisive:
                shares = np.eye(len(node))[shares.argmax(axis=1)]
            for branch, share in zip(node, shares.T, strict=True):
                visit(branch, reach * share)

        visit(self.tree_, np.ones(len(X)))
        return result
