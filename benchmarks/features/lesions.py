"""The two halves of `lesion-knn`: a lesion's features, and forward selection."""

import cv2
import numpy as np

import cutis
from benchmarks.cases import LIBRARY, Call, Peer, Took, Trial, case, cores, timed

LEVELS, GAP = 32, 8


def _texture(image, mask):
    """scikit-image has no matrix across channels, so the two stand side by side, a known offset apart."""
    from skimage import feature

    from cutis.features.cooccurrence import CHANNEL_PAIRS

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


def _with_scikit_image(pixels, mask):
    """The same families, less the five texture statistics that scikit-image lacks."""
    from scipy import stats
    from skimage import color, exposure, measure, morphology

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
        [_texture(space[box], lesion[box]) for space in spaces],
        (np.cov(inside[:, :3].T), np.histogramdd(inside[:, :3], 8, [(0, 256)] * 3)),
        (inside.mean(0), inside.std(0), stats.skew(inside), stats.kurtosis(inside)),
        [stats.entropy(exposure.histogram(column)[0]) for column in inside.T],
        [space[~mask].mean(axis=0) for space in spaces],
        (region.perimeter, region.eccentricity, region.extent, region.moments_hu, region.moments_weighted_hu),
        np.fft.rfft(np.linalg.norm(contour - region.centroid, axis=1)),
    ]


def _features(given, size, pixels, mask):
    from cutis.lesions.descriptors import lesion_features

    pixels, mask = given.enlarged(pixels), given.enlarged(mask.astype(np.uint8), cv2.INTER_NEAREST) > 0
    peer = Peer("scikit-image", Call(_with_scikit_image, pixels, mask), 5)
    return Trial(f"{pixels.shape[1]}×{pixels.shape[0]}, {size}", Call(lesion_features, pixels, mask), [peer])


@case("features of a real lesion", LIBRARY)
def real_lesion(given):
    path = given.real("isic2017-val512/images/*")[0]
    mask = cv2.imread(str(path.parents[1] / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE) > 127
    return _features(given, "dermoscopy", cutis.read_photo(path).pixels, mask)


@case("features of a small lesion", LIBRARY, inline=True, grows=False)
def small_lesion(given):
    from cutis.synthetic.lesions import draw_lesion

    sample = draw_lesion(given.seed, (160, 160), 14, 10, irregularity=0.7)
    return _features(given, "drawn", sample.pixels, sample.mask)


def _select_with_scikit_learn(matrix, labels, folds, chosen):
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.model_selection import PredefinedSplit
    from sklearn.neighbors import KNeighborsClassifier

    options = {"n_features_to_select": chosen, "cv": PredefinedSplit(folds), "n_jobs": cores()}
    selector = SequentialFeatureSelector(KNeighborsClassifier(15), **options)
    return Took(timed(selector.fit, matrix, labels).seconds, f"chose {selector.get_support(indices=True).tolist()}")


def _select(selector, *data):
    return Took(timed(selector.fit, *data).seconds, f"chose {sorted(map(int, selector.selected_))}")


def _selection(given, usual_rows, columns, chosen):
    """The rows that are scored stay as many at the larger size, as they do by default."""
    from sklearn.datasets import make_classification
    from sklearn.preprocessing import scale

    rows, (columns, chosen) = given.count(usual_rows, 150), (16, 2) if given.smoke else (columns, chosen)
    matrix, labels = make_classification(rows, columns, n_informative=12, n_classes=5, random_state=given.seed)
    data = scale(matrix), labels, np.arange(rows) % 5
    ours = cutis.learn.ForwardKNN(15, chosen, max_queries=usual_rows, keep_all=True)
    warm_up = Call(_select_with_scikit_learn, data[0][:, :3], *data[1:], 1)
    peer = Peer("`SequentialFeatureSelector`", Call(_select_with_scikit_learn, *data, chosen), 20, warm_up=warm_up)
    return Trial(f"{chosen} of {columns} columns, {rows:,} rows", Call(_select, ours, *data), [peer])


@case("forward selection, wide", LIBRARY)
def wide(given):
    return _selection(given, 1300, 100, 5)


@case("forward selection, long", LIBRARY, inline=True, grows=False)
def long(given):
    return _selection(given, 3000, 40, 6)
