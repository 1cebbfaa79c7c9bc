"""Folds that never divide a person."""

from collections.abc import Sequence

import numpy as np

from cutis.arrays import Array
from cutis.errors import UsageError


def assign_folds(labels: Sequence[str] | Array, groups: Sequence[str] | Array, folds: int, seed: int) -> Array:
    """A fold number for each case, with classes spread as evenly as whole groups allow.

    Groups are dealt in a random order, those with the rarest class first, each to the fold that
    has least of its classes. Unlike scikit-learn's `StratifiedGroupKFold`, no fold stays empty.
    """
    _, label_codes = np.unique(np.asarray(labels), return_inverse=True)
    names, group_codes = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < folds:
        raise UsageError(f"{folds} folds need at least {folds} people, but the data has {len(names)}.")
    shares = np.zeros((len(names), label_codes.max() + 1))
    np.add.at(shares, (group_codes, label_codes), 1)
    shares /= shares.sum(axis=0)
    order = np.random.default_rng(seed).permutation(len(names))
    order = order[np.argsort(-shares[order].max(axis=1), kind="stable")]
    filled = np.zeros((folds, shares.shape[1]))
    fold_of_group = np.zeros(len(names), int)
    for group in order:
        fold = np.argmin(filled @ shares[group] + 1e-9 * filled.sum(axis=1))
        fold_of_group[group] = fold
        filled[fold] += shares[group]
    return fold_of_group[group_codes]
