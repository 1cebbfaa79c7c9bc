"""Classify whole photos with a head on the frozen backbone, a fine-tuned network, or both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutis import cores
from cutis.arrays import Array, Pixels
from cutis.errors import InputError
from cutis.learn import backbone, embedding_cache
from cutis.learn.data.case import Case, Cases
from cutis.learn.embedding_cache import VIEW_PX
from cutis.learn.heads import Novelty, apply_head, fit_mixture, select_head, weights_within_sources
from cutis.learn.model import Model, Prediction
from cutis.learn.model_file import pack, unpack
from cutis.learn.odds import log_softmax, softmax
from cutis.learn.runtime import Network
from cutis.learn.splits import assign_folds
from cutis.photo.model import Photo
from cutis.photo.resample import resize, turn

UNFAMILIAR = "This photo is unlike those that the model learned from."
NET_PX = 224
_HELD_OUT_ONE_IN = 8


@dataclass(frozen=True)
class PhotoClassifier(Model):
    classes: Sequence[str]
    head: Array
    """Calibrated; without a head of its own, a model keeps only the bias row."""
    novelty: Novelty
    network: Network | None = None
    network_factor: float = 0.0

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        pixels = photo.view(longest=VIEW_PX)
        return self.classify(backbone.summarise(pixels), lambda: pixels)

    def predict_case(self, case: Case) -> Prediction:
        return self.classify(embedding_cache.summary(case), lambda: case.photo().view(longest=VIEW_PX))

    def classify(self, summary: Array, pixels: Callable[[], Pixels]) -> Prediction:
        logits = apply_head(self.head, summary).astype(np.float64)
        if self.network:
            logits += self.network_factor * _network_logits(self.network, pixels())
        unfamiliar = self.novelty(summary[: backbone.WIDTH]) > 1
        return Prediction.most_probable(self.classes, softmax(logits), UNFAMILIAR if unfamiliar else "")

    def parts(self) -> dict[str, bytes]:
        arrays = pack(head=self.head, network_factor=self.network_factor, **vars(self.novelty))
        return {"classifier.npz": arrays} | ({"classifier.onnx": self.network.graph} if self.network else {})

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> "PhotoClassifier":
        arrays = unpack(parts["classifier.npz"])
        network = Network(parts["classifier.onnx"]) if "classifier.onnx" in parts else None
        if arrays["network_factor"] and not network:
            raise InputError("its network is missing")
        novelty = Novelty(arrays["mean"], arrays["whitening"])
        return cls(classes, arrays["head"], novelty, network, float(arrays["network_factor"]))


@dataclass(frozen=True)
class HeldOut:
    """Probabilities for training cases from models that had not seen their person."""

    cases: Cases
    probabilities: Array


@dataclass(frozen=True)
class FineTuning:
    backbone: str
    epochs: float
    rate: float


def encode_labels(cases: Cases) -> tuple[list[str], Array]:
    classes, labels = np.unique([case.label for case in cases], return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"Training needs two classes or more, but every case is {classes.tolist()}.")
    return classes.tolist(), labels


def fit_classifier(
    cases: Cases, seed: int, use_head: bool, views: int, prior: float, tuning: FineTuning | None
) -> tuple[PhotoClassifier, HeldOut]:
    """Train, then calibrate on people held out inside `cases`.

    The members' logits are first made to treat classes as equally common. `prior` then brings back
    the training mix, from not at all (0, the best balanced accuracy) to fully (1).
    """
    classes, labels = encode_labels(cases)
    groups = [case.group for case in cases]
    people = len(set(groups))
    log_counts = np.log(np.bincount(labels))
    weights = weights_within_sources(labels, [case.columns.get("source", "") for case in cases])
    features = embedding_cache.summaries(cases, views)
    folds = assign_folds(labels, groups, max(2, min(5, people)), seed)
    held = np.ones(len(cases), bool)
    members, network = {}, None
    if tuning:
        from cutis.learn.nets.classifier import SAMPLING_POWER, fine_tune

        held = assign_folds(labels, groups, min(_HELD_OUT_ONE_IN, people), seed) == 0
        trained = [case for case, aside in zip(cases, held, strict=True) if not aside]
        network = Network(fine_tune(trained, classes, tuning.backbone, NET_PX, tuning.epochs, tuning.rate, seed))
    held_cases = [case for case, aside in zip(cases, held, strict=True) if aside]
    if network:
        views_of = (case.photo().view(longest=VIEW_PX) for case in held_cases)
        raw = np.array(list(cores.map_ordered(lambda pixels: _network_logits(network, pixels), views_of)))
        members["network"] = raw - SAMPLING_POWER * log_counts
    head = np.zeros((features.shape[-1] + 1, len(classes)), np.float32)
    if use_head:
        head, logits = select_head(features, labels, weights, len(classes), folds)
        members["head"] = logits[held]
    factors, _ = fit_mixture(list(members.values()), labels[held], weights[held])
    mixed = np.stack(list(members.values()), axis=-1) @ factors + prior * log_counts
    (sharpness,), _ = fit_mixture([mixed], labels[held])
    factor = dict(zip(members, factors * sharpness, strict=True))
    head *= factor.get("head", 0)
    head[-1] += sharpness * prior * log_counts
    if network:
        head[-1] -= factor["network"] * SAMPLING_POWER * log_counts
    novelty = Novelty.fit(features[..., : backbone.WIDTH], folds)
    model = PhotoClassifier(classes, head, novelty, network, float(factor.get("network", 0)))
    return model, HeldOut(held_cases, softmax(sharpness * mixed, axis=1))


def _network_logits(network: Network, pixels: Pixels) -> Array:
    """The mean over four turns of the whole photo and of its middle, as training framed them."""
    height, width = pixels.shape[:2]
    middle = pixels[height // 14 : height - height // 14, width // 7 : width - width // 7]
    if height > width:
        middle = pixels[height // 7 : height - height // 7, width // 14 : width - width // 14]
    whole, middle = resize(pixels, NET_PX, NET_PX), resize(middle, NET_PX, NET_PX)
    batch = np.stack([whole, turn(whole, 5), turn(middle, 1), turn(middle, 4)])
    return np.asarray(log_softmax(network(pixels=batch)[0], axis=1).mean(axis=0))
