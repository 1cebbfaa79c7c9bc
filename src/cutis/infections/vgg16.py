"""`vgg16`: ImageNet's VGG16, frozen, under a dense head. It needs no PyTorch."""

import threading
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from cutis import cores
from cutis.arrays import Array
from cutis.errors import UsageError
from cutis.infections.patches import Patches, PatchMethod, PatchModel, PatchSet, patches_of
from cutis.learn import augment
from cutis.learn.backbone import IMAGENET_MEAN, IMAGENET_STD
from cutis.learn.data.case import Case, Cases
from cutis.learn.model_file import pack, unpack, whole_number
from cutis.learn.published import PublishedWeights
from cutis.learn.runtime import Network
from cutis.progress import track

WEIGHTS = PublishedWeights(
    "timm/vgg16.tv_in1k",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
)
_loading = threading.Lock()


@dataclass(frozen=True)
class Vgg16Model(PatchModel):
    head: Mapping[str, Array]

    def logits(self, patches: Patches) -> Array:
        return _apply(self.head, _features(patches.pixels))

    def parts(self) -> dict[str, bytes]:
        return {"head.npz": pack(patches=self.most_patches, sharpness=self.sharpness, **self.head)}


@dataclass(frozen=True)
class Vgg16(PatchMethod):
    views: int = 2
    """How many versions of each patch the head learns from; all but the first are turned and zoomed."""

    def fit(self, cases: Cases, seed: int = 0) -> Vgg16Model:
        if not 1 <= self.views <= 32:
            raise UsageError("`views` runs from 1 to 32.")
        data = PatchSet.of(cases, self.patches, seed)
        features = np.concatenate(list(track(cores.map_ordered(self._views_of, cases), "Describing", len(cases))))
        held, classes = data.folds == 0, len(data.classes)
        trial = _fit_head(features[~held], data.labels[~held], data.weights[~held], classes, seed)
        sharpness = data.sharpness(_apply(trial, features[held, 0]), held)
        head = _fit_head(features, data.labels, data.weights, classes, seed)
        return Vgg16Model(data.classes, self.patches, sharpness, head)

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> Vgg16Model:
        head = unpack(parts["head.npz"])
        return Vgg16Model(classes, whole_number(head.pop("patches"), 0, 32), float(head.pop("sharpness")), head)

    def _views_of(self, case: Case) -> Array:
        """(patches, views, 2048)."""
        if (key := ("vgg16", self.patches, self.views)) not in case.memo:
            pixels = patches_of(case, self.patches).pixels
            rng = np.random.default_rng(int(pixels.sum()))
            views = [[patch, *(augment.reframe(rng, patch) for _ in range(self.views - 1))] for patch in pixels]
            case.memo[key] = np.array([_features(np.array(own)) for own in views])
        return np.asarray(case.memo[key])


def _fit_head(features: Array, labels: Array, weights: Array, classes: int, seed: int) -> dict[str, Array]:
    from sklearn.neural_network import MLPClassifier

    rows, views = features.reshape(-1, features.shape[-1]), features.shape[1]
    mean, spread = rows.mean(axis=0), rows.std()
    dense = MLPClassifier((256,), alpha=0.3, batch_size=min(64, len(rows)), learning_rate_init=3e-4, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for _ in range(15):
            dense.partial_fit((rows - mean) / spread, labels.repeat(views), weights.repeat(views), range(classes))
    (hidden, last), (hidden_bias, last_bias) = dense.coefs_, dense.intercepts_
    if classes == 2:  # two classes get a single output
        last, last_bias = np.hstack([0 * last, last]), np.hstack([0, last_bias])
    return {"hidden": hidden / spread, "shift": hidden_bias - mean @ hidden / spread, "last": last, "bias": last_bias}


def _apply(head: Mapping[str, Array], features: Array) -> Array:
    return np.asarray(np.maximum(features @ head["hidden"] + head["shift"], 0) @ head["last"] + head["bias"])


def _features(patches: Array) -> Array:
    with _loading:
        network = _load()
    scaled = ((patches - IMAGENET_MEAN) / IMAGENET_STD).transpose(0, 3, 1, 2)
    return network(pixels=np.ascontiguousarray(scaled))[0].reshape(len(patches), -1)


@cache
def _load() -> Network:
    weights = {name: value for name, value in WEIGHTS.read().items() if name.startswith("features.")}
    return Network(Path(__file__).with_name("vgg16.onnx").read_bytes(), weights)
