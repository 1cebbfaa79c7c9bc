"""Forward selection against scikit-learn, and the lesion features against scikit-image."""

import numpy as np
from scipy import stats
from skimage import color, exposure, feature, measure, morphology
from sklearn.datasets import make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from timing import race

from cutis.features.cooccurrence import CHANNEL_PAIRS
from cutis.learn import ForwardKNN
from cutis.lesions.descriptors import lesion_features
from cutis.synthetic.lesions import draw_lesion

LEVELS, GAP = 32, 8


def selection(rows, columns, chosen):
    matrix, labels = make_classification(rows, columns, n_informative=12, n_classes=5, random_state=0)
    matrix, folds = scale(matrix), np.arange(rows) % 5
    ours = ForwardKNN(15, chosen, max_queries=rows, keep_all=True)
    theirs = SequentialFeatureSelector(
        KNeighborsClassifier(15), n_features_to_select=chosen, cv=PredefinedSplit(folds), n_jobs=-1
    )
    contestants = {"cutis": lambda: ours.fit(matrix, labels, folds), "scikit-learn": lambda: theirs.fit(matrix, labels)}
    race(f"Select {chosen} of {columns} features on {rows} rows", contestants, rounds=1)
    print("  same features:", sorted(ours.selected_) == theirs.get_support(indices=True).tolist())


def texture(image, mask):
    """scikit-image has no matrix across channels, so the two stand side by side, a known offset apart."""
    levels = np.pad(np.where(mask[..., None], image // 8, LEVELS), ((0, 0), (0, GAP), (0, 0)), constant_values=LEVELS)
    found = []
    for first, second in CHANNEL_PAIRS:
        same = first == second
        canvas = levels[..., first] if same else np.hstack([levels[..., first], levels[..., second]])
        steps = [(0, 1), (1, -1), (1, 0), (1, 1)] + ([] if same else [(0, -1), (-1, 1), (-1, 0), (-1, -1)])
        counts = np.zeros((LEVELS + 1, LEVELS + 1, 3, 1))
        for index, distance in enumerate((1, 3, 8)):
            for dy, dx in np.multiply(steps, distance) + np.array([0, 0 if same else levels.shape[1]]):
                matrix = feature.graycomatrix(canvas, [np.hypot(dy, dx)], [np.arctan2(dy, dx)], LEVELS + 1, same)
                counts[:, :, index] += matrix[:, :, 0]
        counts = counts[:LEVELS, :LEVELS]
        names = ("ASM", "contrast", "correlation", "entropy", "homogeneity", "dissimilarity", "variance")
        found.append([feature.graycoprops(counts, name)[:, 0] for name in names])
    return np.array(found)


def with_scikit_image(pixels, mask):
    """The same families, less the five texture statistics that scikit-image lacks."""
    hsv, lab = color.rgb2hsv(pixels), color.rgb2lab(pixels)
    shining = (hsv[..., 2] > 0.8) & (hsv[..., 1] < np.median(hsv[mask][:, 1]) / 2)
    lesion = mask & ~morphology.dilation(shining, np.ones((3, 3)))
    spaces = [pixels, (hsv * 255).astype(np.uint8), (lab * (2.55, 1, 1) + (0, 128, 128)).astype(np.uint8)]
    (region,) = measure.regionprops(mask.astype(np.uint8), 1 - color.rgb2gray(pixels))
    left, top, right, bottom = region.bbox
    box = np.s_[left:right, top:bottom]
    inside = np.hstack([space[lesion] for space in spaces])
    contour = max(measure.find_contours(mask), key=len)
    return [
        [texture(space[box], lesion[box]) for space in spaces],
        (np.cov(inside[:, :3].T), np.histogramdd(inside[:, :3], 8, [(0, 256)] * 3)),
        (inside.mean(0), inside.std(0), stats.skew(inside), stats.kurtosis(inside)),
        [stats.entropy(exposure.histogram(column)[0]) for column in inside.T],
        [space[~mask].mean(axis=0) for space in spaces],
        (region.perimeter, region.eccentricity, region.extent, region.moments_hu, region.moments_weighted_hu),
        np.fft.rfft(np.linalg.norm(contour - region.centroid, axis=1)),
    ]


if __name__ == "__main__":
    for side in (160, 512):
        sample = draw_lesion(1, (side, side), 14, 10, irregularity=0.7)
        contestants = {
            "cutis": lambda sample=sample: lesion_features(sample.pixels, sample.mask),
            "scikit-image": lambda sample=sample: with_scikit_image(sample.pixels, sample.mask),
        }
        race(f"All features of one lesion, {side}×{side}", contestants)
    selection(1300, 100, 5)
    selection(3000, 40, 6)
