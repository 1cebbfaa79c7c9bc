"""`small-cnn`: a small network trained from nothing, with augmentation and dropout."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cutis.arrays import Array
from cutis.infections.patches import Patches, PatchMethod, PatchModel, PatchSet
from cutis.learn.data.case import Cases
from cutis.learn.model_file import pack, unpack, whole_number
from cutis.learn.runtime import Network


@dataclass(frozen=True)
class SmallCnnModel(PatchModel):
    network: Network

    def logits(self, patches: Patches) -> Array:
        return self.network(pixels=patches.pixels)[0]

    def parts(self) -> dict[str, bytes]:
        return {"cnn.onnx": self.network.graph, "cnn.npz": pack(patches=self.most_patches, sharpness=self.sharpness)}


@dataclass(frozen=True)
class SmallCnn(PatchMethod):
    epochs: float = 30.0

    def fit(self, cases: Cases, seed: int = 0) -> SmallCnnModel:
        from cutis.learn.nets.small import infection_cnn, train_small

        data = PatchSet.of(cases, self.patches, seed)
        images, held = np.concatenate([patches.pixels for patches in data.patches]), data.folds == 0
        trained = images[~held], data.labels[~held], data.weights[~held]
        network = Network(train_small(infection_cnn, *trained, len(data.classes), self.epochs, seed))
        logits = np.concatenate([network(pixels=image[None])[0] for image in images[held]])
        return SmallCnnModel(data.classes, self.patches, data.sharpness(logits, held), network)

    @classmethod
    def load(cls, classes: Sequence[str], parts: Mapping[str, bytes]) -> SmallCnnModel:
        arrays = unpack(parts["cnn.npz"])
        patches = whole_number(arrays["patches"], 0, 32)
        return SmallCnnModel(classes, patches, float(arrays["sharpness"]), Network(parts["cnn.onnx"]))
