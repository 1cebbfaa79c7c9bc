"""Share the machine's cores: one thread per job in a batch, all of them for a lone job."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator, contextmanager
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

_thread = threading.local()


class _SerialBlas(ContextDecorator):
    """Holds BLAS to one thread while any caller is inside.

    After even a small product, BLAS's idle threads spin for a tenth of a second on the cores that
    the networks and our own pool need.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limits = _libraries(len(sys.modules)).limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limits.restore_original_limits()


@lru_cache(maxsize=1)
def _libraries(modules_loaded: int) -> ThreadpoolController:
    """Looking for them takes milliseconds, and only an import can bring another."""
    return ThreadpoolController()


serial_blas = _SerialBlas()


def available() -> int:
    """The cores that the calling thread may use. `CUTIS_THREADS` caps them."""
    if share := getattr(_thread, "share", 0):
        return int(share)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("CUTIS_THREADS") or cores or 1))


@contextmanager
def limited_to(share: int) -> Iterator[None]:
    """Hold the calling thread, which someone else's pool runs, to its share of the cores."""
    before, _thread.share = getattr(_thread, "share", 0), min(share, available())
    try:
        with serial_blas, _libraries(len(sys.modules)).select(user_api="openmp").limit(limits=_thread.share):
            yield
    finally:
        _thread.share = before


def map_ordered(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None = None) -> Iterator[Result]:
    """Yield `work(job)` in order, with only a few jobs in flight so that memory stays flat."""
    workers = min(workers or available(), available())
    if workers == 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_thread, "share", 1))
    running: deque[Future[Result]] = deque()
    try:
        with serial_blas:
            for job in jobs:
                running.append(pool.submit(work, job))
                if len(running) > 4 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
