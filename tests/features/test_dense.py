import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal
from scipy.spatial.distance import cdist
from skimage.feature import graycomatrix

from cutis import features

SCENES = st.tuples(
    st.integers(0, 1000),
    st.tuples(st.integers(1, 9), st.integers(1, 9)),
    st.sampled_from([1, 3, 5, 41]),
    st.sampled_from([1, 2, 256]),
    st.sampled_from([0, 0.3, 0.8, 1]),
    st.integers(1, 3),
)


def scene(seed, shape, levels, density):
    rng = np.random.default_rng(seed)
    return (255 - rng.integers(0, levels, shape)).astype(np.uint8), rng.random(shape) < density


def slowly(describe, image, mask, window, step):
    def at(y, x):
        part = np.s_[max(y - window // 2, 0) : y + window // 2 + 1, max(x - window // 2, 0) : x + window // 2 + 1]
        return describe(image[part], mask[part])

    return np.array([[at(y, x) for x in range(0, image.shape[1], step)] for y in range(0, image.shape[0], step)])


def glcm(values, mask):
    levels, codes = np.unique(values, return_inverse=True)  # a smaller matrix with the same cells
    coded = np.where(mask, codes.reshape(mask.shape), len(levels)).astype(np.uint16)
    counts = graycomatrix(coded, [1], np.arange(4) * np.pi / 4, len(levels) + 1, symmetric=True)[:-1, :-1, 0]
    gap = np.abs(levels[:, None].astype(int) - levels)
    matrices = [matrix / matrix.sum() for matrix in counts.transpose(2, 0, 1) if matrix.any()]
    found = [[(p * t).sum() for t in (-np.log(p + (p == 0)), p, 1 / (1 + gap), gap**2, gap)] for p in matrices]
    return np.mean(found, axis=0) if found else np.zeros(5)


def moments(values, mask):
    if not mask.any():
        return [0] * 4
    offsets, spread = values[mask] - values[mask].mean(), values[mask].std()
    return [values[mask].mean(), spread, *((offsets**k).mean() / spread**k if spread else 0 for k in (3, 4))]


@given(SCENES)
def test_dense_features_equal_the_slow_way(settings):
    seed, shape, window, levels, density, step = settings
    image, mask = scene(seed, shape, levels, density)
    for fast, slow in [
        (features.dense_glcm(image, window, mask, step), glcm),
        (features.dense_moments(image, window, mask, step), moments),
        (
            features.dense_histograms(image % 3, 3, window, mask, step),
            lambda values, mask: np.bincount(values[mask] % 3, minlength=3) / max(mask.sum(), 1),
        ),
    ]:
        assert fast.dtype == np.float32
        np.testing.assert_allclose(fast, slowly(slow, image, mask, window, step), rtol=1e-4, atol=1e-9)


def test_full_windows_across_bands_and_at_the_masks_edge(mole):
    image, mask = mole.pixels[..., 1], ~mole.mask
    for fast, slow in [(features.dense_glcm, glcm), (features.dense_moments, moments)]:
        expected = slowly(slow, image, mask, 41, 30)
        np.testing.assert_allclose(fast(image, mask=mask)[::30, ::30], expected, rtol=1e-4, atol=1e-9)


def test_one_odd_pixel_in_a_bright_window():
    image = np.full((41, 41), 255, np.uint8)
    image[0, 0] = 254
    np.testing.assert_allclose(features.dense_moments(image)[20, 20], moments(image, image > 0), rtol=1e-6)


def test_textons_equal_direct_filtering(mole):
    grey, mask = mole.pixels[:230, 100:340, 1], ~mole.mask[:230, 100:340]
    standard = (grey - grey[mask].mean()) / grey[mask].std() * mask
    direct = np.array([signal.correlate(standard, kernel, mode="same") for kernel in features.mr8_filters()])
    eight = np.dstack([*np.abs(direct[:36]).reshape(6, 6, *grey.shape).max(axis=1), *direct[36:]])[mask]
    length = np.linalg.norm(eight, axis=1, keepdims=True)
    expected = eight * np.log1p(length / 0.03) / length
    np.testing.assert_allclose(features.mr8_responses(grey, mask)[mask], expected, rtol=1e-4, atol=2e-5)
    centres = expected[::1200]
    assert (features.texton_map(grey, centres, mask)[mask] == cdist(expected, centres).argmin(axis=1)).mean() > 0.9999
    assert features.dense_textons(grey, centres, 15, mask)[mask].sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_hsi_puts_red_in_the_middle():
    pixels = np.array([[[255, 0, 0], [0, 255, 0], [200, 100, 110], [200, 110, 100]]], np.uint8)
    expected = [[127.5, 255, 85], [212.5, 255, 85], [124, 68, 137], [131, 68, 137]]
    assert features.to_hsi(pixels)[0] == pytest.approx(np.array(expected), abs=1)


@pytest.mark.parametrize("options", [{"window": 4}, {"mask": np.ones((2, 2))}, {"step": 0}])
def test_wrong_arguments(options):
    with pytest.raises(ValueError, match=r"window|mask"):
        features.dense_glcm(np.zeros((5, 5), np.uint8), **options)
