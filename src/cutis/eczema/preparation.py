"""What the paper does to its sample before the SVM: transforms, Tomek removal and SMOTE."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cutis.arrays import Array

WEAK_CORRELATION = 0.1
_TRANSFORMS: tuple[Callable[[Array], Array], ...] = (
    lambda x: x,
    lambda x: np.sqrt(np.abs(x)),
    lambda x: np.log(np.abs(x) + 1e-3),
)


@dataclass(frozen=True)
class Scaling:
    """Each feature's transform, then its standardisation."""

    transforms: Array
    mean: Array
    spread: Array

    @classmethod
    def fit(cls, rows: Array, labels: Array) -> "Scaling":
        """A feature that barely correlates with the class takes the transform that correlates best."""
        target = (labels - labels.mean()) / labels.std()
        versions = [transform(rows.astype(float)) for transform in _TRANSFORMS]
        strengths = np.abs([target @ (v - v.mean(axis=0)) / (v.std(axis=0) + 1e-9) / len(v) for v in versions])
        transforms = np.where(strengths[0] < WEAK_CORRELATION, strengths.argmax(axis=0), 0)
        chosen = np.choose(transforms, versions)
        return cls(transforms, chosen.mean(axis=0).astype(np.float32), (chosen.std(axis=0) + 1e-6).astype(np.float32))

    def __call__(self, rows: Array) -> Array:
        rows = rows.astype(np.float32)
        for code, transform in enumerate(_TRANSFORMS[1:], 1):
            rows[:, self.transforms == code] = transform(rows[:, self.transforms == code])
        return np.asarray((rows - self.mean) / self.spread)


def without_tomek_links(rows: Array, labels: Array) -> tuple[Array, Array]:
    """Remove the negative end of every Tomek link, again and again until none is left."""
    from imblearn.under_sampling import TomekLinks

    while np.count_nonzero(labels == 0) > 1:
        kept_rows, kept_labels = TomekLinks(sampling_strategy=[0]).fit_resample(rows, labels)
        if len(kept_rows) == len(rows):
            break
        rows, labels = kept_rows, kept_labels
    return rows, labels


def oversampled(rows: Array, labels: Array, seed: int) -> tuple[Array, Array]:
    """SMOTE with five neighbours, up to balance."""
    from imblearn.over_sampling import SMOTE

    if (neighbours := min(5, np.bincount(labels).min() - 1)) < 1:
        return rows, labels
    rows, labels = SMOTE(k_neighbors=neighbours, random_state=seed).fit_resample(rows, labels)
    return rows, labels
