"""Gradient boosting, stopped early and scored on folds of the training rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.errors import UsageError
from cutis.learn.booster_check import checked_booster

try:
    import lightgbm
except OSError as error:
    raise UsageError("LightGBM needs the OpenMP library. On macOS, run: brew install libomp") from error

_PATIENCE = 50


@dataclass(frozen=True)
class Boosted:
    """The mean of one booster for each fold."""

    boosters: Sequence[lightgbm.Booster]

    @classmethod
    def fit(
        cls, rows: Array, labels: Array, weights: Array, folds: Array, rate: float, most_trees: int, seed: int
    ) -> tuple["Boosted", Array]:
        """Also returns each row's logits from the booster that has not seen it."""
        classes = int(labels.max()) + 1
        settings = {
            **({"objective": "binary"} if classes == 2 else {"objective": "multiclass", "num_class": classes}),
            "learning_rate": rate,
            "num_leaves": 8,
            "min_data_in_leaf": int(np.clip(len(rows) // 16, 1, 10)),
            "feature_fraction": 0.1,
            "extra_trees": True,
            "max_bin": 31,
            "num_threads": cores.available(),
            "deterministic": True,
            "force_col_wise": True,
            "seed": seed,
            "verbose": -1,
        }
        splits = [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)]
        stop = lightgbm.early_stopping(_PATIENCE, verbose=False)
        data = lightgbm.Dataset(rows, labels, weight=weights)
        found = lightgbm.cv(settings, data, most_trees, splits, callbacks=[stop], return_cvbooster=True)["cvbooster"]
        assert isinstance(found, lightgbm.CVBooster)
        boosters = [lightgbm.Booster(model_str=booster.model_to_string()) for booster in found.boosters]
        logits = np.zeros((len(rows), classes))
        for booster, (_, held) in zip(boosters, splits, strict=True):
            logits[held] = cls([booster]).logits(rows[held])
        return cls(boosters), logits

    def logits(self, rows: Array) -> Array:
        """(rows, classes)."""
        scores = self._mean(rows, raw_score=True)
        return scores if scores.ndim == 2 else np.column_stack([-scores, scores]) / 2

    def contributions(self, rows: Array, label: int) -> Array:
        """(rows, features): how far each feature moved each row towards a class and away from the others."""
        shares = self._mean(rows, pred_contrib=True).reshape(len(rows), -1, rows.shape[1] + 1)[..., :-1]
        return shares[:, label] - shares.mean(axis=1) if shares.shape[1] > 1 else shares[:, 0] * (label - 0.5)

    def parts(self) -> dict[str, bytes]:
        return {f"booster-{index}.txt": one.model_to_string().encode() for index, one in enumerate(self.boosters)}

    @classmethod
    def load(cls, parts: Mapping[str, bytes]) -> "Boosted":
        count = max(1, sum(name.startswith("booster-") for name in parts))
        return cls([lightgbm.Booster(model_str=checked_booster(parts[f"booster-{n}.txt"])) for n in range(count)])

    def _mean(self, rows: Array, raw_score: bool = False, pred_contrib: bool = False) -> Array:
        answers = [
            b.predict(rows, raw_score=raw_score, pred_contrib=pred_contrib, num_threads=1) for b in self.boosters
        ]
        return np.asarray(np.mean(np.array(answers), axis=0))
