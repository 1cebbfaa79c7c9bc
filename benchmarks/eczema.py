"""The eczema kernels and models at 2 MP, against Orfeo ToolBox (Debian's otb-bin), scikit-image and libsvm."""

import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.feature import graycomatrix, graycoprops
from sklearn.svm import SVC
from timing import peak_megabytes, race

import cutis
from cutis.eczema.pixel_features import FEATURE_SETS, Scene, learn_textons
from cutis.eczema.preparation import Scaling
from cutis.eczema.samples import Describer
from cutis.eczema.svm import SvmModel
from cutis.learn.kernel_svm import KernelMachine
from cutis.synthetic.hands import draw_hand

SIZE, ALL_FEATURES = (1250, 1600), "T40/CM3/GLCM3"
OTB = "otbcli_HaralickTextureExtraction"


def hand(seed, size=SIZE):
    return draw_hand(seed, size, patches=[((8 * seed - 8, 0), 24), ((10, -72), 14), ((0, 75), 12)])


def scikit_image(grey, windows):
    for index in range(windows):
        window = grey[800 : 800 + 41, 400 + index : 400 + index + 41]
        matrix = graycomatrix(window, [1], np.arange(4) * np.pi / 4, 256, symmetric=True, normed=True)
        for name in ("entropy", "ASM", "homogeneity", "contrast", "dissimilarity"):
            graycoprops(matrix, name)


def orfeo(crop, folder):
    Image.fromarray(crop).save(folder / "in.tif")
    settings = "-parameters.xrad 20 -parameters.yrad 20 -parameters.nbbin 256 -texture simple".split()
    subprocess.run(
        [OTB, "-in", folder / "in.tif", "-out", folder / "out.tif", *settings], capture_output=True, check=True
    )


def glcm(grey, folder):
    contestants = {
        "dense_glcm, 2 MP": lambda: cutis.features.dense_glcm(grey),
        "scikit-image, 50 windows": lambda: scikit_image(grey, 50),
    }
    if shutil.which(OTB):
        contestants["Orfeo, one direction, 200×200"] = lambda: orfeo(grey[750:950, 450:650], folder)
        contestants["Orfeo's start, 2×2"] = lambda: orfeo(grey[:2, :2], folder)
    ours, theirs, *otb = race("Co-occurrence features", contestants, rounds=1).values()
    print(f"  per pixel: {ours / grey.size * 1e6:.2f} µs; {theirs / 50 / ours * grey.size:,.0f}× scikit-image")
    if otb:
        print(f"  {(otb[0] - otb[1]) / 200**2 / ours * grey.size:,.0f}× Orfeo")


def trained():
    """A model at the paper's scale. Labels are partly flipped, as raters' are, which gives a like number of vectors."""
    sample, rng = hand(0), np.random.default_rng(0)
    scene = Scene(sample.pixels, sample.skin)
    centres = learn_textons(scene.responses()[sample.skin][::100], sample.eczema[sample.skin][::100], 0)
    describer = Describer(FEATURE_SETS[ALL_FEATURES], SIZE[1], 41, centres)
    on_grid = sample.skin[::8, ::8]
    rows = describer.grid(describer.planes(scene))[0][on_grid][:10_000]
    labels = sample.eczema[::8, ::8][on_grid][:10_000] ^ (rng.random(len(rows)) < 0.25)
    scaling = Scaling.fit(rows, labels)
    svc = SVC(gamma=0.3 / rows.shape[1]).fit(scaling(rows), labels)
    return SvmModel(ALL_FEATURES, describer, {"any": (scaling, KernelMachine.of(svc))}), svc, scaling(rows)


def main(folder):
    sample = hand(1)
    grey = np.asarray(Image.fromarray(sample.pixels).convert("L"))
    skin_only = np.ascontiguousarray(np.tile(grey[720:1040, 440:690], (5, 5)))
    glcm(skin_only, folder)
    model, svc, rows = trained()
    machine, scene = model.machines["any"][1], Scene(sample.pixels, sample.skin)
    contestants = {"exact": lambda: machine(rows[:3000]), "libsvm": lambda: svc.decision_function(rows[:3000])}
    libsvm = race(f"3,000 pixels, {len(machine.vectors)} vectors", contestants, rounds=2)["libsvm"] / 3000
    photo = cutis.Photo.from_pixels(sample.pixels)
    contestants = {
        "scikit-image, 300 windows": lambda: scikit_image(grey, 300),
        "eczema-svm: features and decisions": lambda: model.margins(scene),
        "eczema-svm: the whole photo": lambda: cutis.measure_eczema(photo, model).affected_percent,
        "patch-head: the whole photo": lambda: cutis.measure_eczema(photo).affected_percent,
    }
    quick = race("A 2 MP photo", contestants, rounds=2)["eczema-svm: features and decisions"]
    same = ((model.margins(scene) > 0) == (replace(model, exact=True).margins(scene) > 0))[scene.skin].mean()
    print(f"  {libsvm * scene.skin.sum() / quick:.0f}× libsvm's decisions alone; {same:.2%} as exact")
    Image.fromarray(sample.pixels).resize((3060, 3920)).save(folder / "large.jpg")
    print(f"Peak memory at 12 MP: {peak_megabytes('eczema', folder / 'large.jpg', folder / 'out'):.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
