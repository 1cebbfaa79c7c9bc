"""Fine-tune an ImageNet backbone to name classes."""

from collections.abc import Sequence

import numpy as np
import timm
import torch
from numpy.random import Generator
from torch import Tensor, nn

from cutis import cores
from cutis.arrays import Array, Pixels
from cutis.learn import augment
from cutis.learn.data.case import Cases
from cutis.learn.nets.export import to_onnx
from cutis.learn.nets.loop import FromPixels, Plan, train
from cutis.progress import track

BATCH = 32
SAMPLING_POWER = 0.5
"""A class is drawn in proportion to its count to this power, so rare classes come up often."""
_SMALL_UNTIL = 0.45


class ClassifierNet(nn.Module):
    def __init__(self, backbone: str, classes: int) -> None:
        super().__init__()
        self.scale = FromPixels()
        self.body = timm.create_model(backbone, pretrained=True, num_classes=classes, drop_rate=0.2)
        for parameter in self.body.get_classifier().parameters():  # type: ignore[operator]
            nn.init.zeros_(parameter)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.body(self.scale(pixels))

    def fix_first_stages(self) -> None:
        """The stages at the highest resolution cost the most and settle first."""
        for name, module in self.body.named_modules():
            if name in ("conv_stem", "conv1", "bn1", "stem", "blocks.0", "blocks.1", "layer1"):
                module.eval().requires_grad_(False)


def fine_tune(
    cases: Cases, classes: Sequence[str], backbone: str, size: int, epochs: float, rate: float, seed: int
) -> bytes:
    """Train on small images first, then at `size` with the first stages fixed; return ONNX."""
    reading = cores.map_ordered(lambda case: case.photo().view(longest=size * 3 // 2), cases)
    photos = list(track(reading, "Reading photos", len(cases)))
    labels = np.array([classes.index(case.label) for case in cases])
    chances = np.bincount(labels)[labels] ** (SAMPLING_POWER - 1)

    def draw_batch(rng: Generator, done: float) -> tuple[Array, Array]:
        side = size if done >= _SMALL_UNTIL else size * 5 // 7
        chosen = rng.choice(len(cases), BATCH, p=chances / chances.sum())
        return np.stack([_training_view(rng, photos[i], side) for i in chosen]), labels[chosen]

    def loss(network: nn.Module, pixels: Tensor, targets: Tensor, done: float) -> Tensor:
        if done >= _SMALL_UNTIL and isinstance(network, ClassifierNet):
            network.fix_first_stages()
        return torch.nn.functional.cross_entropy(network(pixels), targets, label_smoothing=0.05)

    identity = [backbone, size, *classes, *((case.digest, case.label) for case in cases)]
    plan = Plan(max(1, round(epochs * len(cases) / BATCH)), rate, seed, identity)
    return to_onnx(train(lambda: ClassifierNet(backbone, len(classes)), draw_batch, loss, plan), size)


def _training_view(rng: Generator, photo: Pixels, size: int) -> Pixels:
    zoom = float(np.exp(rng.uniform(-0.1, 0.45)))
    centre = 0.5 + rng.normal(0, 0.04, 2)
    framing = augment.random_framing(rng, photo.shape, size, zoom, centre, upright=rng.random() < 0.4)
    view = augment.warp(photo, framing, size)
    if rng.random() < 0.15:
        view = augment.add_hair(rng, view)
    if rng.random() < 0.05:
        view = augment.add_pen_marks(rng, view, np.full(2, size / 2), 0.3 * size)
    if rng.random() < 0.15:
        view = augment.add_dark_corners(rng, view)
    return augment.change_camera(rng, view)
