"""A smooth map from one photo to another that knows how sure it is."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve, solve_triangular

from cutis.arrays import Array

# Bumps across the skin's extent, and the likely height of each as a share of it.
_BENDS = ((3, 0.05), (6, 0.014), (11, 0.004))


@dataclass(frozen=True, eq=False)
class Warp:
    """Bayesian regression on a quadratic plus bumps of three widths: perspective, the body's curve, and stretch."""

    corner: Array
    span: Array
    weights: Array
    factor: Array
    """The Cholesky factor of the weights' precision."""
    likelihood: float
    """The logarithm of the marginal likelihood, up to a constant."""

    @classmethod
    def fit(cls, sources: Array, targets: Array, errors: Array, extent: Array, zoom: float, give: float = 1) -> "Warp":
        """`extent` holds the corners of the area to map, `zoom` is about the scale, `errors` are in the target.

        `give` scales how far the skin is expected to bend.
        """
        corner, span = extent[0], np.maximum(extent[1] - extent[0], 0.4 * np.ptp(extent, axis=0).max() + 1)
        basis = _basis((sources - corner) / span)
        prior = np.where(np.arange(basis.shape[1]) < 6, 1, give**-2) / (zoom * span.max()) ** 2
        weighted = basis / errors[:, None] ** 2
        factor = cho_factor(weighted.T @ basis + np.diag(prior), lower=True, check_finite=False)
        pull = weighted.T @ targets
        weights = cho_solve(factor, pull, check_finite=False)
        likelihood = (pull * weights).sum() / 2 + np.log(prior).sum() - 2 * np.log(np.diag(factor[0])).sum()
        return cls(corner, span, weights, factor[0], likelihood)

    def __call__(self, points: Array) -> Array:
        return np.asarray(self._basis(points) @ self.weights)

    def doubt(self, points: Array) -> Array:
        """The standard error of each mapped point, along either axis."""
        return self._spread(self._basis(points))

    def frames(self, points: Array, reach: Array | float = 1.0) -> Array:
        """The Jacobians, (N, 2, 2), over `reach` to either side."""
        return np.stack([slope @ self.weights for slope in self._slopes(points, reach)], axis=2)

    def frame_doubt(self, points: Array, reach: Array) -> Array:
        """The standard error of a Jacobian's entries."""
        return np.asarray(np.hypot(*map(self._spread, self._slopes(points, reach))) / np.sqrt(2))

    def _slopes(self, points: Array, reach: Array | float) -> list[Array]:
        far = np.reshape(reach, (-1, 1))
        return [(self._basis(points + far * way) - self._basis(points - far * way)) / (2 * far) for way in np.eye(2)]

    def _basis(self, points: Array) -> Array:
        return _basis((points - self.corner) / self.span)

    def _spread(self, basis: Array) -> Array:
        return np.linalg.norm(solve_triangular(self.factor, basis.T, lower=True, check_finite=False), axis=0)


def _basis(points: Array) -> Array:
    x, y = points.T - 0.5
    columns = [np.column_stack([10 + 0 * x, 3 * x, 3 * y, 0.15 * x * x, 0.15 * x * y, 0.15 * y * y])]
    for count, height in _BENDS:
        across, down = np.exp(-0.5 * ((points.T[..., None] - np.linspace(0, 1, count)) * (count - 1)) ** 2)
        columns.append(height * (across[:, :, None] * down[:, None]).reshape(len(points), count**2))
    return np.hstack(columns)
