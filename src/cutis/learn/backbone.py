"""The frozen backbone, DINOv2-small, run without PyTorch."""

import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from cutis.arrays import Array, Pixels
from cutis.learn.published import PublishedWeights, Weights
from cutis.learn.runtime import Network
from cutis.photo.resample import resize

WEIGHTS = PublishedWeights(
    "timm/vit_small_patch14_dinov2.lvd142m",
    "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    revision="4610ca143709d58a633b6397a74412c2c3842454",
)
QUANTISED_CHECKSUM = 0x78A96111
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32) * 255
SIZE = 224
PATCH = 14
WIDTH = 384
_PUBLISHED_GRID = 37
# Seven bits, because processors without VNNI saturate on full 8-bit products.
_LARGEST_WEIGHT = 63
_loading = threading.Lock()


@dataclass(frozen=True)
class Embedding:
    class_tokens: Array  # (2, 384), after blocks 9 and 12
    patches: Array  # (rows, columns, 384), after block 12

    @property
    def summary(self) -> Array:
        """1,152 numbers: the last class token, the patches that stand out, the earlier class token.

        A patch stands out by being central and unlike the patches at the rim, which show the
        surrounding skin. That finds a lesion with no mask, and it is worth more than a plain mean.
        """
        patches = self.patches.reshape(-1, WIDTH)
        rows, columns = ((np.arange(n) + 0.5) / n * 2 - 1 for n in self.patches.shape[:2])
        radius = np.hypot(rows[:, None], columns).ravel()
        rim = radius > 0.9
        unit = patches / np.linalg.norm(patches, axis=1, keepdims=True)
        likeness = np.sort(unit @ unit[rim].T, axis=1)[:, -12:-2].mean(axis=1)
        weights = np.maximum(likeness[rim].mean() - likeness, 1e-6) ** 2 * np.exp(-2 * radius**2)
        standing_out = (weights / weights.sum()).astype(np.float32) @ patches
        return np.concatenate([self.class_tokens[1], standing_out, self.class_tokens[0]])


def summarise(pixels: Pixels) -> Array:
    """The summary of an image of any size, squeezed to the backbone's square."""
    return embed(resize(pixels, SIZE, SIZE)).summary


def embed(pixels: Pixels) -> Embedding:
    """Describe an image whose sides are multiples of 14.

    Images go through one at a time: the 8-bit ranges are set per call, so in a batch one
    photo's result would depend on the others.
    """
    with _loading:
        network, _ = _load()
    rows, columns = pixels.shape[0] // PATCH, pixels.shape[1] // PATCH
    scaled = (pixels - IMAGENET_MEAN) / IMAGENET_STD
    patches = scaled.reshape(rows, PATCH, columns, PATCH * 3).transpose(0, 2, 1, 3)
    class_tokens, tokens = network(patches=patches.reshape(1, rows * columns, -1), positions=_positions(rows, columns))
    return Embedding(class_tokens[0], tokens.reshape(rows, columns, WIDTH))


@cache
def _positions(rows: int, columns: int) -> Array:
    def resampling(size: int) -> Array:
        identity = Image.fromarray(np.eye(_PUBLISHED_GRID, dtype=np.float32))
        return np.asarray(identity.resize((_PUBLISHED_GRID, size), Image.Resampling.BICUBIC))

    # In float64, since the 8-bit layers would magnify rounding that varies with the thread count.
    by_row = np.tensordot(resampling(rows), _load()[1].astype(np.float64), 1)
    return (resampling(columns) @ by_row).reshape(1, -1, WIDTH).astype(np.float32)


@cache
def _load() -> tuple[Network, Array]:
    bound = WEIGHTS.converted(quantised, QUANTISED_CHECKSUM)
    grid = bound.pop("position_grid")
    return Network(Path(__file__).with_name("dinov2_small.onnx").read_bytes(), bound), grid


def quantised(published: Weights) -> Weights:
    """The weights as the graph names them, and the positions."""
    positions = published["pos_embed"][0]
    bound = {name: value for name, value in published.items() if "norm" in name}
    bound["cls_token"] = published["cls_token"] + positions[0]
    bound["patch_embed"] = published["patch_embed.proj.weight"].transpose(2, 3, 1, 0).reshape(-1, WIDTH)
    for block in range(12):
        prefix = f"blocks.{block}."
        for layer, gain in [("attn.qkv", ""), ("attn.proj", "ls1"), ("mlp.fc1", ""), ("mlp.fc2", "ls2")]:
            name = prefix + layer
            weight = published[f"{name}.weight"]
            step = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
            layer_scale = published.get(f"{prefix}{gain}.gamma", np.float32(1))
            bound[f"{name}.int8"] = np.rint(weight / step[:, None]).astype(np.int8).T
            bound[f"{name}.scale"] = step * layer_scale
            bound[f"{name}.bias"] = published[f"{name}.bias"] * layer_scale
    bound["position_grid"] = (positions[1:] + published["patch_embed.proj.bias"]).reshape(_PUBLISHED_GRID, -1, WIDTH)
    return {name: np.ascontiguousarray(values) for name, values in bound.items()}
