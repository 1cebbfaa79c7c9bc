"""`nevus-cnn`: the home monitor paper's small network, which calls a cluster dangerous or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutis import cores
from cutis.arrays import Pixels
from cutis.learn.classifier import encode_labels
from cutis.learn.data.case import Cases
from cutis.learn.heads import weights_within_sources
from cutis.learn.model import Method, Model, Prediction
from cutis.learn.odds import softmax
from cutis.learn.runtime import Network
from cutis.lesions.classes import can_refer, is_malignant
from cutis.photo.model import Photo
from cutis.photo.resample import resize
from cutis.progress import track

SIDE = 81


@dataclass(frozen=True)
class NevusModel(Model):
    classes: Sequence[str]
    network: Network

    def predict(self, photo: Photo, columns: Mapping[str, str] | None = None) -> Prediction:
        (logits,) = self.network(pixels=_square(photo)[None])[0]
        return Prediction.most_probable(self.classes, softmax(logits.astype(float)))

    def parts(self) -> dict[str, bytes]:
        return {"cnn.onnx": self.network.graph}


@dataclass(frozen=True)
class NevusCnn(Method):
    epochs: float = 30.0
    two_classes: bool = False
    """Whether to merge the lesion classes into `malignant` and `benign` first."""

    def fit(self, cases: Cases, seed: int = 0) -> NevusModel:
        from cutis.learn.nets.small import nevus_cnn, train_small

        if self.two_classes and can_refer({case.label for case in cases}):
            cases = [case.changed(label="malignant" if is_malignant(case.label) else "benign") for case in cases]
        classes, labels = encode_labels(cases)
        images = np.stack(list(track(cores.map_ordered(lambda c: _square(c.photo()), cases), "Reading", len(cases))))
        weights = weights_within_sources(labels, [case.columns.get("source", "") for case in cases])
        graph = train_small(nevus_cnn, images, labels, weights, len(classes), self.epochs, seed)
        return NevusModel(classes, Network(graph))

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> NevusModel:
        return NevusModel(classes, Network(parts["cnn.onnx"]))


def _square(photo: Photo) -> Pixels:
    return resize(photo.view(longest=4 * SIDE), SIDE, SIDE)
