import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from cutis import features
from cutis.features.cooccurrence import CHANNEL_PAIRS, STATISTICS

ANGLES = np.linspace(0, 2 * np.pi, 720, endpoint=False)
CIRCLE = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)


def slow_statistics(first, second, mask, distance, levels):
    p = np.zeros((levels, levels))
    for (y, x), dy, dx in itertools.product(np.argwhere(mask), *[(-distance, 0, distance)] * 2):
        if (dy or dx) and 0 <= y + dy < mask.shape[0] and 0 <= x + dx < mask.shape[1] and mask[y + dy, x + dx]:
            p[first[y, x], second[y + dy, x + dx]] += 1
    p /= p.sum()
    i, j = np.indices(p.shape)
    di, dj = i - (p * i).sum(), j - (p * j).sum()
    terms = {
        "energy": p,
        "contrast": (i - j) ** 2,
        "correlation": di * dj / np.sqrt((p * di**2).sum() * (p * dj**2).sum()),
        "entropy": -np.log(np.where(p > 0, p, 1)),
        "homogeneity": 1 / (1 + abs(i - j)),
        "inverse_difference_moment": 1 / (1 + (i - j) ** 2),
        "cluster_shade": (di + dj) ** 3,
        "cluster_prominence": (di + dj) ** 4,
        "max_probability": p.max(),
        "autocorrelation": i * j,
        "dissimilarity": abs(i - j),
        "variance": di**2,
    }
    return [(p * terms[name]).sum() for name in STATISTICS]


@given(st.integers(0, 1000))
def test_cooccurrence_equals_the_slow_way(seed):
    rng = np.random.default_rng(seed)
    image, mask = rng.integers(0, 256, (9, 11, 3), np.uint8), rng.random((9, 11)) < 0.8
    expected = [
        [slow_statistics(image[..., a] // 32, image[..., b] // 32, mask, distance, 8) for distance in (1, 3)]
        for a, b in CHANNEL_PAIRS
    ]
    found = features.cooccurrence_features(image, mask, (1, 3), 8)
    assert found == pytest.approx(np.array(expected), abs=1e-9)
    assert features.cooccurrence_features(np.rot90(image), np.rot90(mask), (1, 3), 8) == pytest.approx(found)


def test_cooccurrence_agrees_with_scikit_image(mole):
    counts = graycomatrix(mole.pixels[..., 1] // 8, [1], np.arange(4) * np.pi / 4, 32, symmetric=True)
    found = features.cooccurrence_features(mole.pixels, np.ones_like(mole.mask), [1])[1, 0]
    for name in ("contrast", "correlation", "dissimilarity", "entropy"):
        assert found[STATISTICS.index(name)] == pytest.approx(graycoprops(counts.sum(3, keepdims=True), name).item())


def test_histogram_statistics_equal_scipys(mole):
    values = mole.pixels[mole.mask]
    expected = [values.mean(0), values.std(0), stats.skew(values), stats.kurtosis(values, fisher=False)]
    assert features.histogram_statistics(values)[:, :4] == pytest.approx(np.transpose(expected))
    assert features.colour_histogram(values) == pytest.approx(
        np.histogramdd(values, 8, [(0, 256)] * 3)[0].ravel() / len(values)
    )


def test_shapes_with_known_answers():
    assert features.border_irregularity(CIRCLE) == pytest.approx(1, abs=1e-3)
    assert features.border_irregularity(SQUARE) == pytest.approx(4 / np.pi, rel=0.02)
    assert features.asymmetry(CIRCLE * (2, 1)) == pytest.approx((0, 0), abs=0.01)
    # A triangle and its mirror image about the centroid share a hexagon of two thirds of its area.
    assert features.asymmetry(np.array([[0, -1], [0, 1], [6, 0]], float)) == pytest.approx((0, 1 / 3), abs=0.02)
    assert features.fourier_descriptors(CIRCLE * (1 + 0.1 * np.cos(5 * ANGLES))[:, None]).argmax() + 1 == 5


@given(st.floats(0, 6.28), st.floats(0.1, 100))
def test_a_shape_measures_the_same_turned_scaled_and_moved(angle, factor):
    shape = CIRCLE * (1 + 0.2 * np.cos(2 * ANGLES) + 0.15 * np.sin(3 * ANGLES + 1))[:, None]
    moved = shape @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] * factor + 500
    assert features.asymmetry(moved) == pytest.approx(features.asymmetry(shape), abs=0.005)
    assert features.border_irregularity(moved) == pytest.approx(features.border_irregularity(shape))
    assert features.greatest_diameter(moved) == pytest.approx(factor * features.greatest_diameter(shape), rel=1e-3)
