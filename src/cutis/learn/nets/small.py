"""The two papers' small networks, trained from nothing."""

import hashlib
from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from cutis.arrays import Array
from cutis.learn import augment
from cutis.learn.nets.export import to_onnx
from cutis.learn.nets.loop import FromPixels, Plan, train

BATCH = 32


def infection_cnn(classes: int) -> nn.Module:
    """For 80 px: convolutions and poolings in turn, then dropout and a dense layer."""
    stages = [
        layer
        for before, after in [(3, 32), (32, 64), (64, 128), (128, 128)]
        for layer in (nn.Conv2d(before, after, 3), nn.MaxPool2d(2), nn.ReLU())
    ]
    head = [nn.Flatten(), nn.Dropout(0.5), nn.Linear(128 * 3 * 3, 512), nn.ReLU(), nn.Linear(512, classes)]
    return nn.Sequential(FromPixels(), *stages, *head)


def nevus_cnn(classes: int) -> nn.Module:
    """For 81 px: a blur and an emboss filter, each with 3×3 pooling, then dense tanh layers.

    The filters start as published, twice for each colour, and back-propagation then changes them.
    """
    blur, emboss = nn.Conv2d(3, 6, 3, padding=1, groups=3), nn.Conv2d(6, 12, 3, padding=1, groups=6)
    with torch.no_grad():
        blur.weight[:] = torch.tensor([[1, 2, 1], [2, 4, 2], [1, 2, 1]]) / 16
        emboss.weight[:] = torch.tensor([[-2, -1, 0], [-1, 1, 1], [0, 1, 2]])
        for layer in (blur, emboss):
            layer.weight[1::2] *= -1  # pooling keeps the brightest; the twin keeps the darkest
    head = [nn.Linear(12 * 9 * 9, 128), nn.Tanh(), nn.Linear(128, 32), nn.Tanh(), nn.Linear(32, classes)]
    filters = [blur, nn.MaxPool2d(3), emboss, nn.MaxPool2d(3), nn.BatchNorm2d(12)]
    return nn.Sequential(FromPixels(), *filters, nn.Flatten(), *head)


def train_small(
    build: Callable[[int], nn.Module],
    images: Array,
    labels: Array,
    weights: Array,
    classes: int,
    epochs: float,
    seed: int,
) -> bytes:
    """Train on uint8 (N, side, side, 3), drawn in proportion to `weights` and augmented; return ONNX."""

    def draw_batch(rng: Generator, _: float) -> tuple[Array, Array]:
        chosen = rng.choice(len(images), BATCH, p=weights / weights.sum())
        return np.stack([augment.reframe(rng, images[index]) for index in chosen]), labels[chosen]

    def loss(network: nn.Module, pixels: Tensor, targets: Tensor, _: float) -> Tensor:
        return nn.functional.cross_entropy(network(pixels), targets)

    digests = [hashlib.sha256(part.tobytes()).hexdigest() for part in (images, labels, weights)]
    plan = Plan(max(1, round(epochs * len(images) / BATCH)), 1e-3, seed, [build.__name__, classes, *digests])
    return to_onnx(train(lambda: build(classes), draw_batch, loss, plan), images.shape[1])
