"""`cutis demo`: draw sample photos and analyse them."""

from pathlib import Path

import cv2

from cutis.arrays import Pixels
from cutis.batch import Batch
from cutis.files import replacing
from cutis.jobs.analyze import analyze_files
from cutis.jobs.eczema import hecsi_visit
from cutis.photo.drawing import encode
from cutis.synthetic.hands import PLACES, draw_hand
from cutis.synthetic.lesions import draw_lesion
from cutis.synthetic.objects import draw_object


def run_demo(out: Path) -> tuple[Batch, Batch]:
    """The samples go into `out/photos`, the lesions' results into `out/analysis`, the hands' into `out/visit`."""
    samples = {
        "even-mole": draw_lesion(0, irregularity=0.1, diameter_mm=5).pixels,
        "ragged-lesion": draw_lesion(1, irregularity=0.9, diameter_mm=10, tone="medium").pixels,
        "mole-on-dark-skin": draw_lesion(2, tone="dark").pixels,
        "7-mm-mole-with-tilted-card": draw_lesion(3, (2400, 1800), 100, with_card=True, tilt_degrees=20).pixels,
        "out-of-focus": cv2.GaussianBlur(draw_lesion(4).pixels, (0, 0), 12),
        "knot-in-a-table": draw_object(0),
    }
    sore = draw_hand(0, patches=[(PLACES["palm"], 26), (PLACES["finger"], 10)]).pixels
    mild, bare = draw_hand(1, patches=[(PLACES["palm"], 16)]).pixels, draw_hand(2).pixels
    hands = {"right-palm": sore, "left-palm": mild[:, ::-1], "left-back": bare, "right-back": bare[:, ::-1]}
    lesions = analyze_files(_saved(samples, out / "photos"), out / "analysis")
    return lesions, hecsi_visit(_saved(hands, out / "photos"), out / "visit")[0]


def _saved(samples: dict[str, Pixels], folder: Path) -> list[Path]:
    paths = [folder / f"synthetic-{name}.jpg" for name in samples]
    for path, pixels in zip(paths, samples.values(), strict=True):
        with replacing(path) as temporary:
            temporary.write_bytes(encode(pixels, ".jpg"))
    return paths
