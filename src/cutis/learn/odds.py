"""Between probabilities and logits, as in `scipy.special`, whose import would add a sixth to analysing a photo."""

import numpy as np
from numpy.typing import ArrayLike

from cutis.arrays import Array


@np.errstate(over="ignore")
def expit(logits: ArrayLike) -> Array:
    return 1 / (1 + np.exp(np.negative(logits)))


@np.errstate(divide="ignore")
def logit(chances: ArrayLike) -> Array:
    return np.log(chances) - np.log1p(np.negative(chances))


def log_softmax(logits: Array, axis: int | None = None) -> Array:
    shifted = logits - logits.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def softmax(logits: Array, axis: int | None = None) -> Array:
    shares = np.exp(logits - logits.max(axis, keepdims=True))
    return shares / shares.sum(axis, keepdims=True)
