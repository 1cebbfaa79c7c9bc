"""Fine-tune an encoder with a light decoder to outline lesions."""

import hashlib
from collections import Counter
from itertools import pairwise

import numpy as np
import timm
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from cutis import cores
from cutis.arrays import Array
from cutis.errors import InputError
from cutis.learn.data.case import Case, Cases
from cutis.learn.nets.export import to_onnx
from cutis.learn.nets.loop import FromPixels, Plan, train
from cutis.learn.scenes import Example, Scenes
from cutis.photo.resample import resize_mask
from cutis.progress import track

BATCH = 16
_PLAINER_FROM = 0.55
_WIDTHS = (16, 32, 48, 64)


def _convolution(inputs: int, outputs: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


class OutlineNet(nn.Module):
    """Gives one logit for every 2×2 pixels. Sides must be multiples of 32."""

    def __init__(self, backbone: str) -> None:
        super().__init__()
        self.scale = FromPixels()
        self.encoder = timm.create_model(backbone, pretrained=True, features_only=True, out_indices=(1, 2, 3, 4))
        channels = self.encoder.feature_info.channels()  # type: ignore[operator,union-attr]
        self.sideways = nn.ModuleList(_convolution(c, w, 1) for c, w in zip(channels, _WIDTHS, strict=True))
        self.upward = nn.ModuleList(_convolution(w, n, 3) for n, w in pairwise(_WIDTHS))
        self.finish = nn.Sequential(_convolution(_WIDTHS[0], _WIDTHS[0], 3), nn.Conv2d(_WIDTHS[0], 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        levels = [side(f) for side, f in zip(self.sideways, self.encoder(self.scale(pixels)), strict=True)]
        merged = levels[-1]
        for level in (2, 1, 0):
            merged = levels[level] + _doubled(self.upward[level](merged))
        return _doubled(self.finish(merged))[:, 0]


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="bilinear")


def fine_tune(cases: Cases, backbone: str, size: int, epochs: float, rate: float, seed: int) -> bytes:
    def example(case: Case) -> Example:
        pixels = case.photo().view(longest=size * 3)
        return Example(pixels, resize_mask(case.mask(), *pixels.shape[1::-1]).astype(np.uint8) * 255)

    examples = list(track(cores.map_ordered(example, cases), "Reading photos", len(cases)))
    if not any(example.extent for example in examples):
        raise InputError("Every mask is empty, so there is nothing to learn to outline.")
    # Small sources come up more often than their size alone would make them.
    sizes = Counter(case.columns.get("source") for case in cases)
    scenes = Scenes(examples, np.array([sizes[case.columns.get("source")] ** -0.7 for case in cases]), size)

    def draw_batch(rng: Generator, done: float) -> tuple[Array, Array]:
        plain = BATCH // 2 if done >= _PLAINER_FROM else 0
        drawn = [scenes.draw_plain(rng) if index < plain else scenes.draw(rng) for index in range(BATCH)]
        pixels, masks = zip(*drawn, strict=True)
        return np.stack(pixels), np.stack(masks)

    contents = (hashlib.sha256(e.pixels.tobytes() + e.mask.tobytes()).hexdigest() for e in examples)
    plan = Plan(max(1, round(epochs * len(cases) / BATCH)), rate, seed, ["outline", backbone, size, *contents])
    return to_onnx(train(lambda: OutlineNet(backbone), draw_batch, _loss, plan), size)


def _loss(network: nn.Module, pixels: Tensor, masks: Tensor, done: float) -> Tensor:
    """Cross-entropy, plus Dice per photo so that small lesions count as much as large ones."""
    logits, truth = network(pixels), functional.avg_pool2d(masks[:, None] / 255, 2)[:, 0]
    chance = logits.sigmoid()
    dice = (2 * (chance * truth).sum((1, 2)) + 4) / ((chance + truth).sum((1, 2)) + 4)
    return functional.binary_cross_entropy_with_logits(logits, truth) + 1 - dice.mean()
