"""Cut a photo into the 80×80 patches that the infection methods work on."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.errors import UsageError
from cutis.learn.classifier import encode_labels
from cutis.learn.data.case import Case, Cases
from cutis.learn.heads import fit_mixture, weights_within_sources
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.odds import softmax
from cutis.learn.splits import assign_folds
from cutis.photo.box import Box
from cutis.photo.model import Photo
from cutis.photo.resample import resize
from cutis.progress import track
from cutis.skin.finder import skin_finder

SIDE = 80
NO_SKIN = "No skin was recognised in this photo."
_LARGEST_PATCH_PX = 100
_LEAST_SKIN = 0.6
_ACROSS = 2


@dataclass(frozen=True)
class Patches:
    pixels: Array
    """uint8 (N, 80, 80, 3). The first is the whole photo."""
    boxes: Sequence[Box]
    shows_skin: bool = True


def cut(photo: Photo, most: int) -> Patches:
    """The whole photo, and the `most` squares of half its shorter side that hold the most skin.

    A photo that is about 80 px already is one patch.
    """
    boxes, shows_skin = [photo.frame], True
    if most and min(photo.width, photo.height) > _LARGEST_PATCH_PX:
        skin = skin_finder().glance(photo)
        side = min(photo.width, photo.height) // _ACROSS
        lefts, tops = (np.linspace(0, n - side, min(round(2 * n / side) - 1, 12)).astype(int) for n in photo.frame[2:])
        squares = [Box(left, top, left + side, top + side) for top in tops.tolist() for left in lefts.tolist()]
        scale = np.tile(np.array(skin.shape[::-1]) / photo.frame[2:], 2)
        shares = {box: skin[Box(*np.rint(box * scale).astype(int)).slices].mean() for box in squares}
        # Among squares that are all skin, the photographer meant the middle ones.
        squares.sort(key=lambda box: np.hypot(*np.subtract(box.centre, photo.frame.centre)) / side - 5 * shares[box])
        boxes += [box for box in squares if shares[box] >= _LEAST_SKIN][:most]
        shows_skin = bool((skin > 0.5).mean() > 0.03)
    pixels = np.stack([resize(photo.view(box, longest=4 * SIDE), SIDE, SIDE) for box in boxes])
    return Patches(pixels, boxes, shows_skin)


def patches_of(case: Case, most: int) -> Patches:
    if ("patches", most) not in case.memo:
        case.memo["patches", most] = cut(case.photo(), most)
    found: Patches = case.memo["patches", most]
    return found


@dataclass(frozen=True)
class PatchSet:
    """Training photos as patches. A patch takes its photo's label and fold, and a share of its weight."""

    classes: list[str]
    patches: list[Patches]
    photo_labels: Array
    photo_weights: Array
    photo_folds: Array
    photo_of: Array

    @classmethod
    def of(cls, cases: Cases, most: int, seed: int) -> "PatchSet":
        classes, labels = encode_labels(cases)
        groups = [case.group for case in cases]
        patches = list(track(cores.map_ordered(lambda c: patches_of(c, most), cases), "Cutting patches", len(cases)))
        return cls(
            classes,
            patches,
            labels,
            weights_within_sources(labels, [case.columns.get("source", "") for case in cases]),
            assign_folds(labels, groups, max(2, min(5, len(set(groups)))), seed),
            np.repeat(np.arange(len(cases)), [len(one.boxes) for one in patches]),
        )

    @property
    def labels(self) -> Array:
        return self.photo_labels[self.photo_of]

    @property
    def folds(self) -> Array:
        return self.photo_folds[self.photo_of]

    @property
    def weights(self) -> Array:
        weights = (self.photo_weights / np.bincount(self.photo_of))[self.photo_of]
        return np.asarray(weights / weights.mean())

    def sharpness(self, logits: Array, held: Array | slice = slice(None)) -> float:
        """The factor that calibrates a photo's mean logits, given those of the `held` patches."""
        photos, starts, counts = np.unique(self.photo_of[held], return_index=True, return_counts=True)
        means = np.add.reduceat(logits, starts) / counts[:, None]
        return float(fit_mixture([means], self.photo_labels[photos], self.photo_weights[photos])[0][0])


@dataclass(frozen=True)
class PatchModel(Model):
    classes: Sequence[str]
    most_patches: int
    sharpness: float

    @abstractmethod
    def logits(self, patches: Patches) -> Array:
        """(patches, classes)."""

    def classify(self, patches: Patches) -> Prediction:
        chances = softmax(self.sharpness * self.logits(patches).mean(axis=0, dtype=np.float64))
        return Prediction.most_probable(self.classes, chances, "" if patches.shows_skin else NO_SKIN)

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        return self.classify(cut(photo, self.most_patches))

    def predict_case(self, case: Case) -> Prediction:
        return self.classify(patches_of(case, self.most_patches))


@dataclass(frozen=True)
class PatchMethod(Method):
    patches: int = 5
    """The most patches of skin to cut from a whole photo. With 0 it is only shrunk to 80×80."""

    def __post_init__(self) -> None:
        if not 0 <= self.patches <= 32:
            raise UsageError("`patches` runs from 0 to 32.")
