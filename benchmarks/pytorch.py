"""Cutis's networks as one would run them with Pillow and PyTorch. Needs the extra `train`."""

from functools import cache

import numpy as np
from PIL import Image, ImageOps

from benchmarks.cases import cores, on_all_cores


@cache
def _backbone():
    import timm

    return timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=224).eval()


@cache
def _outliner():
    from cutis.learn.nets.outliner import OutlineNet
    from cutis.learn.outliner import OutlineNet as Settings

    return OutlineNet(Settings().backbone).eval()


def _tensor(image, side):
    import torch

    return torch.tensor(np.array(image.resize((side, side), Image.Resampling.BILINEAR)))


def _described(image):
    return _backbone()(_tensor(image, 224).permute(2, 0, 1)[None] / 255)[0].numpy()


def _over_photos(work, paths, tuned):
    """`tuned` decodes JPEGs at a reduced size and gives each photo one core, as Cutis does."""
    import torch

    def one(path):
        torch.set_num_threads(1 if tuned else cores())
        size = (image := Image.open(path)).size
        if tuned:
            image.draft("RGB", (448, 336))
        with torch.inference_mode():
            return work(ImageOps.exif_transpose(image).convert("RGB"), size, path)

    _backbone()
    return on_all_cores(one, paths) if tuned else list(map(one, paths))


def analyze(paths, out, tuned):
    """The passes that Cutis makes for a close-up, and the mask; no gate, card, measures or report."""
    import torch

    def work(image, size, path):
        small = _tensor(image, 160)
        logits = outliner(torch.stack([small, small.flip(0), small.flip(1), small.flip(0, 1)])).mean(0)
        _described(image)
        mask = Image.fromarray((logits > logits.median()).numpy())
        mask.resize(size, Image.Resampling.NEAREST).save(out / f"{path.stem}.png", compress_level=1)

    outliner = _outliner()
    out.mkdir()
    _over_photos(work, paths, tuned)


def describe(paths):
    return np.array(_over_photos(lambda image, *_: _described(image), paths, tuned=True))
