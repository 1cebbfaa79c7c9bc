"""Features of the 41 px window around every pixel, on real skin."""

import shutil
import subprocess

import cv2
import numpy as np

import cutis
from benchmarks.cases import LIBRARY, OUT, Call, Peer, Took, Trial, Yardstick, case, on_all_cores, timed
from benchmarks.inputs import megapixels, real_skin

WINDOW = 41
_ORFEO = "otbcli_HaralickTextureExtraction"


def _skin(given, width, height):
    """Ten times the size is the same skin ten times, since enlarging it would smooth its texture."""
    return np.tile(real_skin(given.usual, *given.size(width, height)), (given.times, 1, 1))


def _grey(given, width=1600, height=1250):
    return cv2.cvtColor(_skin(given, width, height), cv2.COLOR_RGB2GRAY)


def _scikit_image(strip, windows):
    from skimage.feature import graycomatrix, graycoprops

    for left in range(windows):
        window = strip[:, left : left + WINDOW]
        matrix = graycomatrix(window, [1], np.arange(4) * np.pi / 4, 256, symmetric=True, normed=True)
        for name in ("entropy", "ASM", "homogeneity", "contrast", "dissimilarity"):
            graycoprops(matrix, name)


def _windows(grey, count):
    return Call(_scikit_image, grey[:WINDOW].copy(), count)


def three_hundred_windows(given):
    grey, count = _grey(given.usual), given.usual.count(30)
    return Yardstick(
        "scikit-image's GLCM of 300 windows", _windows(grey, count), 1, count / 300, False, _windows(grey, 1)
    )


def _orfeo(crop, folder):
    """Less the time that it takes to start, on 2×2 pixels."""
    if not shutil.which(_ORFEO):
        raise ModuleNotFoundError(name="otb-bin")

    def run(pixels):
        cv2.imwrite(str(folder / "in.tif"), pixels)
        settings = "-parameters.xrad 20 -parameters.yrad 20 -parameters.nbbin 256 -texture simple".split()
        command = [_ORFEO, "-in", folder / "in.tif", "-out", folder / "out.tif", *settings]
        subprocess.run(command, capture_output=True, check=True)

    folder.mkdir()
    return Took(timed(run, crop).seconds - timed(run, crop[:2, :2]).seconds)


@case("`dense_glcm`", LIBRARY)
def glcm(given):
    grey, side, count = _grey(given), 60 if given.smoke else 140, given.usual.count(30)
    crop = grey[:side, :side].copy()
    rivals = [
        Peer(
            "Orfeo ToolBox, one direction of four",
            Call(_orfeo, crop, OUT),
            1000,
            share=crop.size / grey.size,
            warm_up=Call(_orfeo, crop[:2, :2], OUT),
        ),
        Peer("scikit-image", _windows(grey, count), 10_000, count / grey.size, serial=True, warm_up=_windows(grey, 1)),
    ]
    return Trial(megapixels(grey), Call(cutis.features.dense_glcm, grey), rivals)


def _window_means(plane):
    return cv2.blur(plane, (WINDOW, WINDOW))


def _moments_by_box_filters(pixels):
    """In float64, without which the fourth moment cancels. Bands of rows keep every core busy."""

    def band(top):
        values = pixels[max(top - WINDOW // 2, 0) : top + 128 + WINDOW // 2].astype(np.float64)
        squares = values * values
        m1, m2, m3, m4 = map(_window_means, (values, squares, squares * values, squares * squares))
        mean_squared = m1 * m1
        variance = np.maximum(m2 - mean_squared, 1e-9)
        spread = np.sqrt(variance)
        skewness = (m3 - m1 * (3 * m2 - 2 * mean_squared)) / (variance * spread)
        kurtosis = (m4 - 4 * m1 * m3 + mean_squared * (6 * m2 - 3 * mean_squared)) / (variance * variance)
        return np.concatenate([m1, spread, skewness, kurtosis], axis=2, dtype=np.float32)[min(top, WINDOW // 2) :][:128]

    return np.vstack(on_all_cores(band, range(0, len(pixels), 128)))


@case("`dense_moments`", LIBRARY)
def moments(given):
    pixels = _skin(given, 1000, 1000)
    peer = Peer("OpenCV's box filters", Call(_moments_by_box_filters, pixels))
    return Trial(f"{megapixels(pixels)}, 3 channels", Call(cutis.features.dense_moments, pixels), [peer])


def _textons_by_filter2d(grey, centres, filters):
    from sklearn.metrics import pairwise_distances_argmin

    values = ((grey - grey.mean()) / grey.std()).astype(np.float32)
    each = on_all_cores(lambda kernel: cv2.filter2D(values, -1, kernel, borderType=cv2.BORDER_CONSTANT), filters)
    responses = [*(np.abs(each[first : first + 6]).max(axis=0) for first in range(0, 36, 6)), *each[36:]]
    rows = np.dstack(responses).reshape(-1, 8)
    length = np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-12)
    labels = pairwise_distances_argmin(rows * (np.log1p(length / 0.03) / length), centres).reshape(grey.shape)
    return on_all_cores(lambda label: _window_means((labels == label).astype(np.float32)), range(len(centres)))


@case("`dense_textons`", LIBRARY)
def textons(given):
    grey = _grey(given, 800, 625)
    centres = given.rng().permutation(cutis.features.mr8_responses(grey[:200, :200]).reshape(-1, 8))[:40]
    filters = cutis.features.mr8_filters().astype(np.float32)
    peer = Peer("OpenCV and scikit-learn", Call(_textons_by_filter2d, grey, centres, filters))
    return Trial(f"{megapixels(grey)}, 40 textons", Call(cutis.features.dense_textons, grey, centres), [peer])
