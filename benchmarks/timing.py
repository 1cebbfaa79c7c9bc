"""Time contestants side by side, and measure a command's memory (on Unix)."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

CUTIS = Path(sys.executable).with_name("cutis")
DATASETS = Path(os.environ.get("CUTIS_DATASETS", Path(__file__).parents[2] / "shared/data"))
PEAK = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True); "
PEAK += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"


def race(title, contestants, rounds=7):
    """Run each once to warm it, then take turns. Prints and returns the median seconds."""
    times = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, run in contestants.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    first = next(iter(medians.values()))
    print(title)
    for name, seconds in medians.items():
        print(f"  {name:42}{seconds * 1000:10.1f} ms{seconds / first:8.2f}×", flush=True)
    return medians


def peak_megabytes(command, inputs, out):
    shutil.rmtree(out, ignore_errors=True)
    words = [*command.split(), *(inputs if isinstance(inputs, list) else [inputs])]
    peak = int(subprocess.check_output([sys.executable, "-c", PEAK, CUTIS, *words, "--out", out]))
    return peak / (1e6 if sys.platform == "darwin" else 1e3)
