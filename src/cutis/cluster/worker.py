"""What runs on a Dask worker: the checks, the work that is loaded once, and each task."""

import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import cv2
from distributed import WorkerPlugin, get_worker

import cutis
from cutis import cores
from cutis.cluster.parcels import Unpacker
from cutis.errors import CutisError
from cutis.learn.bundled import model_file
from cutis.methods import BUNDLED

_whole_worker = threading.Lock()


def installation() -> dict[str, str]:
    """What must be the same on every machine. The backbone checks its own weights."""
    versions = {"Cutis": cutis.__version__, "Python": "{}.{}".format(*sys.version_info)}
    return versions | {f"the {name} model": model_file(name).digest[:16] for name in BUNDLED}


class Work(WorkerPlugin):
    """One run's function, with its models. The scheduler hands it to each worker, also to one that joins later."""

    def __init__(self, parcel: bytes) -> None:
        self._parcel, self._expected = parcel, installation()

    def setup(self, worker: Any) -> None:
        # This runs on the worker's event loop, so loading waits for the first task.
        self._loading, self._unpacker = threading.Lock(), Unpacker()
        self._function: Callable[[Any], Any] | None = None

    def teardown(self, worker: Any) -> None:
        self._unpacker.close()

    def unpacked(self, job: bytes) -> tuple[Callable[[Any], Any], Any]:
        with self._loading:
            self._function = self._function or self._load()
        return self._function, self._unpacker.unpack(job)

    def _load(self) -> Callable[[Any], Any]:
        found = installation()
        for name, expected in self._expected.items():
            if found.get(name) != expected:
                raise CutisError(f"it has {name} {found.get(name)}, not {expected}. Install the same everywhere.")
        cv2.setNumThreads(1)
        mark, function = self._unpacker.unpack(self._parcel)
        if mark and not mark.is_file():
            raise CutisError(f"it does not see {mark}, which was just written. Every machine must see the same --out.")
        return function


def run_task(work: str, job: bytes, alone: bool) -> Any:
    """A task has one core. One that runs `alone` has as many as the worker has threads."""
    worker = get_worker()
    try:
        function, given = worker.plugins[work].unpacked(job)  # type: ignore[attr-defined]
    except (CutisError, ImportError) as error:
        raise CutisError(f"The worker at {worker.address} is refused: {error}") from None
    with _whole_worker if alone else nullcontext(), cores.limited_to(worker.state.nthreads if alone else 1):
        return function(given)
