"""A researcher's own method in a comparison: a Python class, or a table of predictions."""

import importlib
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from cutis.errors import InputError, UsageError
from cutis.learn.data.case import Case, Cases
from cutis.learn.data.isic import IMAGE_COLUMNS
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.outline import Outline
from cutis.photo.folders import NameIndex
from cutis.photo.model import Photo
from cutis.tables.reader import Row, column_key, read_table
from cutis.tables.values import as_number, as_yes_no, is_unknown, word_key

GUEST_PX = 1024


def import_method(name: str, settings: Mapping[str, Any]) -> Method:
    """`module:Class`, from the current folder or anywhere else on Python's path."""
    module, _, attribute = name.partition(":")
    sys.path.append(str(Path.cwd()))
    try:
        made = getattr(importlib.import_module(module), attribute)
        instance = made(**settings)
    except (ImportError, AttributeError, TypeError) as error:
        raise UsageError(f"{name} cannot be loaded: {error}.") from error
    finally:
        sys.path.remove(str(Path.cwd()))
    if isinstance(instance, Method):
        return instance
    if not (hasattr(instance, "fit") and hasattr(instance, "predict")):
        raise UsageError(f"{name} needs the methods fit(photos, labels) and predict(photos).")
    return (_GuestOutliner if getattr(instance, "outlines", False) else _GuestClassifier)(made, settings)


@dataclass(frozen=True)
class _GuestClassifier(Method):
    made: Any
    settings: Mapping[str, Any]

    def fit(self, cases: Cases, seed: int = 0) -> Model:
        estimator = self.made(**self.settings)
        estimator.fit([case.photo().view(longest=GUEST_PX) for case in cases], np.array([c.label for c in cases]))
        known = getattr(estimator, "classes_", sorted({case.label for case in cases}))
        return _GuestModel([str(name) for name in known], estimator)


@dataclass(frozen=True)
class _GuestOutliner(_GuestClassifier):
    outlines: ClassVar[bool] = True

    def fit(self, cases: Cases, seed: int = 0) -> Model:
        estimator = self.made(**self.settings)
        estimator.fit([case.photo().pixels for case in cases], [case.mask() for case in cases])
        return _GuestModel((), estimator)


@dataclass(frozen=True)
class _GuestModel(Model):
    classes: Sequence[str]
    estimator: Any
    thread_safe: ClassVar[bool] = False

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        if not self.classes:
            return Prediction(outline=Outline.from_mask(np.asarray(self.estimator.predict([photo.pixels])[0]) > 0))
        photos = [photo.view(longest=GUEST_PX)]
        chances = self.estimator.predict_proba(photos)[0] if hasattr(self.estimator, "predict_proba") else ()
        return Prediction(
            str(self.estimator.predict(photos)[0]), dict(zip(self.classes, map(float, chances), strict=False))
        )


@dataclass(frozen=True)
class PredictionTable(Model):
    """A table with `image`, and `label` or `p_CLASS` columns or both, as Cutis writes them."""

    classes: Sequence[str]
    predictions: Mapping[str, Prediction]

    @classmethod
    def read(cls, path: Path, cases: Cases, all_names: Sequence[str]) -> "PredictionTable":
        """`all_names` includes untested photos, whose rows are then told from the tested ones'."""
        table = read_table(path, IMAGE_COLUMNS)
        labels = {column_key(case.label): case.label for case in cases}
        columns = [c for c in table.columns if c.startswith("p_") and (c != "p_malignant" or "malignant" in labels)]
        classes = {column: labels.get(column[2:], column[2:]) for column in columns}
        if not classes and "label" not in table.columns:
            raise InputError(f"{path.name}: it needs a `label` column, or a `p_CLASS` column for each class.")
        spellings = {word_key(label): label for label in (*classes.values(), *(case.label for case in cases))}
        index, found = NameIndex(all_names), dict[str, Prediction]()
        for row in table.rows:
            try:
                name = index.find(row.cells[table.find(IMAGE_COLUMNS) or ""])
                if name in found:
                    raise InputError(f"{name} has a prediction already")
                if name:
                    found[name] = _prediction(row, classes, spellings)
            except (InputError, ValueError) as error:
                raise InputError(f"{row.origin}: {error}.") from None
        if missing := [case.image for case in cases if case.image not in found]:
            raise InputError(f"{path.name} has no prediction for {len(missing)} tested photos, such as {missing[0]}.")
        return cls(list(classes.values()), found)

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        return self.predictions[photo.name]

    def predict_case(self, case: Case) -> Prediction:
        return self.predictions[case.image]


def _prediction(row: Row, classes: Mapping[str, str], spellings: Mapping[str, str]) -> Prediction:
    read = {name: as_number(row.cells[column]) for column, name in classes.items()}
    chances = {name: p for name, p in read.items() if p is not None}
    if chances and (not all(0 <= p <= 1 for p in chances.values()) or abs(sum(chances.values()) - 1) > 0.05):
        raise ValueError(f"the probabilities must be fractions that add up to 1, not {sum(chances.values()):g}")
    written = "" if is_unknown(row.cells.get("label", "")) else row.cells["label"]
    label = spellings.get(word_key(written), written) or max(chances, key=chances.__getitem__, default="")
    unsure = "unsure" if row.cells.get("status", "ok").casefold() != "ok" else ""
    if not (label or unsure):
        raise ValueError("it has neither a label nor probabilities")
    return Prediction(label, chances, unsure, as_yes_no(row.cells.get("refer", "")))
