"""Share the machine's cores: one thread per job in a batch, all of them for a lone job."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_thread = threading.local()


def available() -> int:
    """The cores that the calling thread may use. `CUTIS_THREADS` caps them."""
    if getattr(_thread, "in_pool", False):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, int(os.environ.get("CUTIS_THREADS") or cores or 1))


def map_ordered(work: Callable[[Job], Result], jobs: Iterable[Job], workers: int | None = None) -> Iterator[Result]:
    """Yield `work(job)` in order, with only a few jobs in flight so that memory stays flat."""
    workers = min(workers or available(), available())
    if workers == 1:
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(workers, initializer=setattr, initargs=(_thread, "in_pool", True))
    running: deque[Future[Result]] = deque()
    try:
        for job in jobs:
            running.append(pool.submit(work, job))
            if len(running) > 4 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
