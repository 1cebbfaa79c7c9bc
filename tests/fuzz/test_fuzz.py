"""Damaged input gives the right result or a `CutisError`. CUTIS_FUZZ=20 tries 20 times as many cases."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("resource", reason="needs POSIX's limits on memory and CPU time")


@pytest.mark.parametrize("target", ["tables", "masks", "models", "networks", "backups", "sync", "replies"])
def test_fuzz(target, tmp_path):
    if target == "networks":
        pytest.importorskip("onnx", reason='needs the extra `train`: pip install ".[train]"')
    own = dict.fromkeys(["CUTIS_DATABASE_URL", "CUTIS_S3_BUCKET", "CUTIS_BACKUPS"], "")
    # Each thread reserves address space, so the cap would otherwise depend on the number of cores.
    threads = dict.fromkeys(["CUTIS_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MALLOC_ARENA_MAX"], "1")
    command = [sys.executable, "-X", "faulthandler", Path(__file__).with_name("fuzzer"), target]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | own | threads, capture_output=True, errors="replace")
    assert done.returncode == 0, f"{done.stdout[-3000:]}{done.stderr[-6000:]}\nThe last input is in {tmp_path}."
