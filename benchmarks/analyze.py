"""`cutis analyze` against a plain decode and a plain PyTorch loop. Needs the extra `train`, and Unix."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image, ImageOps
from timing import CUTIS, peak_megabytes, race

import cutis
from cutis.learn.nets.outliner import OutlineNet
from cutis.learn.outliner import OutlineNet as OutlineSettings
from cutis.synthetic.lesions import draw_lesion


def photos(folder, count, size, diameter_mm):
    folder.mkdir()
    for seed in range(min(count, 4)):
        pixels = draw_lesion(seed, size, 40, diameter_mm, irregularity=0.5).pixels
        Image.fromarray(pixels).save(folder / f"{seed}.jpg", quality=92)
    for index in range(4, count):
        shutil.copy(folder / f"{index % 4}.jpg", folder / f"{index}.jpg")
    return folder


def plain_loop(folder, out, outliner, backbone):
    """The passes that Cutis makes for a close-up, and the mask; no gate, card, measures or report."""
    out.mkdir(exist_ok=True)
    for path in folder.iterdir():
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        small = torch.tensor(np.array(image.resize((160, 160), Image.Resampling.BILINEAR)))
        square = torch.tensor(np.array(image.resize((224, 224), Image.Resampling.BILINEAR)))
        with torch.inference_mode():
            logits = outliner(torch.stack([small, small.flip(0), small.flip(1), small.flip(0, 1)])).mean(0)
            backbone(square.permute(2, 0, 1)[None] / 255)
        mask = Image.fromarray((logits > logits.median()).numpy().astype(np.uint8) * 255)
        mask.resize(image.size, Image.Resampling.NEAREST).save(out / f"{path.stem}.png")


def fresh_batch(folder, out):
    shutil.rmtree(out, ignore_errors=True)
    assert all(row["label"] for row in cutis.analyze_files([folder], out).rows)


def main(root):
    large, small = photos(root / "large", 16, (4032, 3024), 12), photos(root / "small", 48, (600, 450), 14)
    near, far = large / "0.jpg", photos(root / "far", 1, (4032, 3024), 0.8) / "0.jpg"
    race(
        f"One 12 MP JPEG of {near.stat().st_size / 1e6:.1f} MB, warm",
        {
            "Pillow's full decode": lambda: Image.open(near).load(),
            "cutis.analyze": lambda: cutis.analyze(near),
            "cutis.analyze, read as dermoscopy": lambda: cutis.analyze(near, "dermoscopy"),
            "cutis.analyze, lesion a 50th of the width": lambda: cutis.analyze(far),
        },
    )
    outliner = OutlineNet(OutlineSettings().backbone).eval()
    backbone = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=224).eval()
    for title, folder in [("16 photos of 12 MP", large), ("48 photos of 600×450", small)]:
        contestants = {
            "cutis.analyze_files": lambda folder=folder: fresh_batch(folder, root / "out"),
            "Pillow and PyTorch": lambda folder=folder: plain_loop(folder, root / "plain", outliner, backbone),
        }
        race(title, contestants, rounds=2)
    commands = {"python -c pass": [sys.executable, "-c", "pass"], "cutis --help": [CUTIS, "--help"]}
    race(
        "Start", {name: lambda c=c: subprocess.run(c, capture_output=True, check=True) for name, c in commands.items()}
    )
    for count in (16, 160):
        folder = photos(root / f"many-{count}", count, (4032, 3024), 12)
        print(f"Peak memory, {count} photos of 12 MP: {peak_megabytes('analyze', folder, root / 'out'):.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
