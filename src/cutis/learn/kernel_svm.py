"""The decision function of an RBF support vector machine, as matrix products."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from cutis import cores
from cutis.arrays import Array

_KERNEL_VALUES_AT_ONCE = 400_000


@dataclass(frozen=True)
class KernelMachine:
    """Σ αᵢ exp(−γ |x − vᵢ|²) + b, which is what libsvm computes, in float32."""

    vectors: Array
    coefficients: Array
    gamma: Array
    bias: Array

    @classmethod
    def of(cls, svc: Any) -> "KernelMachine":
        """From a fitted two-class `sklearn.svm.SVC` with a numeric `gamma`."""
        arrays = (svc.support_vectors_, svc.dual_coef_[0], svc.gamma, svc.intercept_[0])
        return cls(*(np.asarray(values, np.float32) for values in arrays))

    def __call__(self, rows: Array) -> Array:
        # Two more columns put both squared lengths inside the product, so it gives the exponent itself.
        vectors = self.vectors
        right = (
            np.column_stack([2 * vectors, -np.ones(len(vectors), np.float32), -(vectors**2).sum(axis=1)]).T * self.gamma
        )
        right = np.ascontiguousarray(right)
        size = max(64, _KERNEL_VALUES_AT_ONCE // len(vectors))

        def block(start: int) -> Array:
            some = rows[start : start + size].astype(np.float32)
            exponents = np.column_stack([some, (some**2).sum(axis=1), np.ones(len(some), np.float32)]) @ right
            np.maximum(exponents, -60, out=exponents)  # smaller values are denormal, and very slow
            return np.asarray(cv2.exp(exponents, dst=exponents) @ self.coefficients + self.bias)

        return np.concatenate([np.zeros(0, np.float32), *cores.map_ordered(block, range(0, len(rows), size))])
