"""The hardware and the libraries that a run had."""

import platform
import re
from importlib import metadata
from pathlib import Path

import psutil

from benchmarks.cases import cores

LIBRARIES = (
    "numpy scipy numba onnxruntime opencv-python-headless pillow scikit-learn lightgbm django "
    "torch timm scikit-image higra mmcfilters fast-select skrebate simpleitk imagehash"
).split()


def describe():
    about = path.read_text() if (path := Path("/proc/cpuinfo")).exists() else ""
    processor = found[1] if (found := re.search(r"model name\s*: (.*)", about)) else platform.processor()
    vectors = next((f" ({name})" for flag, name in [("avx512f", "AVX-512"), ("avx2", "AVX2")] if flag in about), "")
    installed = {one.name.lower().replace("_", "-"): one.version for one in metadata.distributions()}
    return (
        f"{cores()} cores of {processor}{vectors}, {psutil.virtual_memory().total / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}; "
        + ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed)
    )
