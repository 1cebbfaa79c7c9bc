"""Find what gives the labels away without a look at the skin: a photo's size, or a column."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from cutis.errors import UsageError
from cutis.learn.data.case import Cases
from cutis.learn.data.isic import IMAGE_COLUMNS
from cutis.learn.data.layouts import LABEL_COLUMNS, PERSON_COLUMNS
from cutis.learn.evaluation.breakdown import divide
from cutis.learn.splits import assign_folds

SIZE = "image size"
_NOT_METADATA = {*IMAGE_COLUMNS, *LABEL_COLUMNS, *PERSON_COLUMNS, "split", "mask"}
_TELLING = 0.25
"""The share of the way from chance to perfect at which a clue is worth a warning."""


@dataclass(frozen=True)
class Shortcut:
    clue: str
    balanced_accuracy: float
    chance: float
    telling: bool

    @property
    def warning(self) -> str:
        what = "The image size" if self.clue == SIZE else f'Column "{self.clue}"'
        check = "Bring all photos to one size" if self.clue == SIZE else f"Check with --by {self.clue}, or --where"
        return (
            f"{what} alone predicts the labels with balanced accuracy {self.balanced_accuracy:.2f} (chance is "
            f"{self.chance:.2f}). If it shows in the photos, a method can score well without learning the classes. "
            f"{check}."
        )


def find_shortcuts(cases: Cases) -> list[Shortcut]:
    """How well each clue alone names the class of people that it was not fitted on, best first."""
    classes, labels = np.unique([case.label for case in cases], return_inverse=True)
    groups = [case.group for case in cases]
    if len(classes) < 2 or len(set(groups)) < 5:
        return []
    folds, chance = assign_folds(labels, groups, 5, 0), 1 / len(classes)
    people = np.bincount([label for label, _ in set(zip(labels.tolist(), groups, strict=True))])
    luck = 3 * np.sqrt((chance * (1 - chance) / people).sum()) / len(classes)
    found = []
    for clue, parts in _clues(cases).items():
        values = np.zeros(len(cases), int)
        for value, indices in enumerate(parts):
            values[indices] = value
        counts = np.zeros((5, len(parts), len(classes)))
        np.add.at(counts, (folds, values, labels), 1)
        trained = counts.sum(axis=0) - counts
        named = (trained / (trained.sum(axis=1, keepdims=True) + 1e-9)).argmax(axis=2)[folds, values]
        accuracy = float(np.mean(np.bincount(labels, named == labels) / np.bincount(labels)))
        found.append(Shortcut(clue, accuracy, chance, bool(accuracy - chance > max(_TELLING * (1 - chance), luck))))
    return sorted(found, key=lambda shortcut: -shortcut.balanced_accuracy)


def _clues(cases: Cases) -> dict[str, Sequence[list[int]]]:
    clues: dict[str, Sequence[list[int]]] = {SIZE: _by_size(cases)}
    for column in dict.fromkeys(name for case in cases for name in case.columns if name not in _NOT_METADATA):
        with suppress(UsageError):  # a column with a value for nearly every photo is a name, not a clue
            clues[column] = list(divide(cases, column).values())
    return {clue: parts for clue, parts in clues.items() if len(parts) > 1}


def _by_size(cases: Cases) -> list[list[int]]:
    """A common size stands for itself; the others fall into eighths by their pixels."""
    sizes = [case.look[:2] for case in cases]
    counts, pixels = Counter(sizes), np.prod(sizes, axis=1)
    eighths = np.searchsorted(np.quantile(pixels, np.arange(1, 8) / 8), pixels).tolist()
    parts: dict[object, list[int]] = {}
    for index, size in enumerate(sizes):
        parts.setdefault(size if counts[size] >= 5 else eighths[index], []).append(index)
    return list(parts.values())
