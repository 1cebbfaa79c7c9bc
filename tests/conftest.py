import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from cutis.synthetic.hands import draw_hand
from cutis.synthetic.lesions import draw_lesion

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ["CUTIS_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def datasets():
    folder = Path(os.environ.get("CUTIS_DATASETS", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("needs the public data sets; CUTIS_DATASETS names their folder")
    return folder


@pytest.fixture(scope="session")
def torch():
    return pytest.importorskip("torch", reason='needs the extra `train`: pip install ".[train]"')


@pytest.fixture(scope="session")
def cli():
    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "cutis", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def mole():
    return draw_lesion(seed=5, size=(480, 360))


@pytest.fixture(scope="session")
def drawn_set(tmp_path_factory):
    """Twelve people with two photos each: even lesions called nevi, ragged ones called melanomas."""
    folder = tmp_path_factory.mktemp("drawn")
    (folder / "images").mkdir()
    (folder / "masks").mkdir()
    rows = ["image,label,group,tone"]
    for index in range(24):
        person, tone = index // 2, ("light", "medium", "dark")[index // 2 % 3]
        at = (index % 5 * 0.9 - 1.3, index // 5 * 0.9 - 1.1)
        sample = draw_lesion(index, (192, 160), diameter_mm=9, tone=tone, irregularity=0.1 + person % 2, at_mm=at)
        Image.fromarray(sample.pixels).save(folder / f"images/{index}.png")
        Image.fromarray(sample.mask).save(folder / f"masks/{index}.png")
        rows.append(f"images/{index}.png,{('nevus', 'melanoma')[person % 2]},p{person},{tone}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def drawn_hands(tmp_path_factory):
    """Eight hands with eczema. Three raters drew the first six, and one rater the others."""
    folder = tmp_path_factory.mktemp("hands")
    for name in ("images", "masks", "skin_masks"):
        (folder / name).mkdir()
    rows = ["image,group,side"]
    for index in range(8):
        sample = draw_hand(index, (300 + 14 * index, 360 - 9 * index), patches=[((4 * index - 14, 0), 18 + index)])
        layers = {f"images/{index}": sample.pixels, f"skin_masks/{index}": sample.skin}
        for rater, shift in list({"a": 0, "b": 3, "c": -5}.items())[: 3 if index < 6 else 1]:
            layers[f"masks/{index}__{rater}"] = np.roll(sample.eczema, shift, axis=0)
        for name, layer in layers.items():  # turned, or one silhouette would make them near-duplicates
            Image.fromarray(layer).rotate(6 * index).save(folder / f"{name}.png")
        rows.append(f"{index}.png,p{index},{('palm', 'back')[index % 2]}")
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder
