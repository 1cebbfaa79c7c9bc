"""Map a function over a Dask cluster, with few tasks in flight and through the loss of workers."""

import logging
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from distributed import Client, Future, KilledWorker

from cutis.cluster.parcels import pack, pack_with_own_code
from cutis.cluster.worker import Work, run_task
from cutis.errors import CutisError, UsageError
from cutis.places import Place
from cutis.progress import track

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
RETURN_SECONDS = 120
"""How long a run that has lost every worker waits for one."""
_LOOK_SECONDS = 2
_TASKS_A_THREAD = 3


class _Client(Client):
    def start(self, **options: Any) -> None:
        """After a bad address, Dask's own stays open, and then holds up Python's exit with a traceback."""
        try:
            super().start(**options)  # type: ignore[no-untyped-call]
        except Exception:
            self.close()  # type: ignore[no-untyped-call]
            raise


@contextmanager
def connected(address: str) -> Iterator["Cluster"]:
    with ExitStack() as stack:
        log = logging.getLogger("distributed.client")  # it repeats our errors, with tracebacks
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.CRITICAL)
        try:
            client = _Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, RuntimeError) as error:
            raise UsageError(
                f"--cluster {address}: {error}. Write tcp://HOST:PORT, or tls:// with certificates."
            ) from None
        except ImportError as error:
            raise CutisError(f"The scheduler at {address} refuses this Dask: {' '.join(str(error).split())}") from None
        except OSError:
            raise CutisError(f"No Dask scheduler answers at {address}.") from None
        cluster = Cluster(stack.enter_context(client), address)
        cluster.threads(patience=CONNECT_SECONDS)
        yield cluster


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address

    def threads(self, patience: float = RETURN_SECONDS) -> int:
        """How many tasks the workers run at once. Waits for a worker if there is none."""
        deadline = time.monotonic() + patience
        with self._reaching():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise CutisError(f"The scheduler at {self._address} has no workers. Start some and run again.")
                time.sleep(0.2)
        return int(threads)

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        what: str,
        deadly: Callable[[Job], Result],
        writes_in: Place | None = None,
        alone: bool = False,
        kept: Callable[[Result], Result] = lambda result: result,
    ) -> list[Result]:
        """`function(job)` for each job, in order; `deadly(job)` stands in for one that keeps killing workers.

        `function` goes to each worker once. With `alone`, a worker takes one job at a time, on all its threads.
        `kept` runs here, on each result as it arrives.
        """
        results: list[Any] = [None] * len(jobs)

        def finished(work: str) -> Iterator[tuple[int, Result]]:
            suspects: list[int] = []
            yield from self._run(work, enumerate(jobs), alone, suspects)
            # Dask blames every task that a dying worker held, so each gets a trial with no other beside it.
            for index in suspects:
                guilty: list[int] = []
                yield from self._run(work, [(index, jobs[index])], alone, guilty)
                if guilty:
                    yield index, deadly(jobs[index])

        with self._handed_out(function, writes_in) as work:
            for index, result in track(finished(work), what, len(jobs)):
                results[index] = kept(result)
        return results

    @contextmanager
    def _handed_out(self, function: object, writes_in: Place | None) -> Iterator[str]:
        name = f"cutis-{uuid.uuid4().hex}"
        # A worker with a folder of its own at that path would keep the results to itself.
        mark = writes_in / name if writes_in else None
        with ExitStack() as stack:
            if mark:
                mark.write_bytes(b"")
                stack.callback(mark.unlink)
            work = Work(pack_with_own_code((mark, function)))
            stack.callback(self._withdraw, name)
            try:
                # A worker that dies just now is no reason to stop. The scheduler keeps the work for its successor.
                with suppress(OSError):
                    self._client.register_plugin(work, name=name)
            except (ImportError, AttributeError) as error:
                raise CutisError(f"A worker of {self._address} lacks this version of Cutis ({error}).") from None
            yield name

    def _withdraw(self, name: str) -> None:
        with suppress(Exception):  # the cluster may be gone, and the cause of that is what to report
            self._client.unregister_worker_plugin(name)

    def _run(
        self, work: str, jobs: Iterable[tuple[int, object]], alone: bool, killers: list[int]
    ) -> Iterator[tuple[int, Any]]:
        """Yield results as they come, and add to `killers` the jobs that Dask gives up on."""
        waiting, most, looked = iter(jobs), 0, float("-inf")
        flying: dict[Future[Any], int] = {}
        landed: SimpleQueue[Future[Any]] = SimpleQueue()
        while True:
            if time.monotonic() - looked > _LOOK_SECONDS:
                most, looked = _TASKS_A_THREAD * self.threads(), time.monotonic()
            while len(flying) < most and (job := next(waiting, None)):
                parcel = pack(job[1])
                with self._reaching():
                    future = self._client.submit(run_task, work, parcel, alone, pure=False)
                flying[future] = job[0]
                future.add_done_callback(landed.put)
            if not flying:
                return
            try:
                future = landed.get(timeout=_LOOK_SECONDS)
                result = future.result(timeout=_LOOK_SECONDS)
            except Empty:
                continue
            except TimeoutError:  # its worker died before the result was fetched, so it is being done again
                if future.status == "error" and isinstance(future.exception(), TimeoutError):
                    raise
                future.add_done_callback(landed.put)
            except KilledWorker:
                killers.append(flying.pop(future))
            except CancelledError:
                raise self._lost() from None
            else:
                yield flying.pop(future), result

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._lost() from None
            raise

    def _lost(self) -> CutisError:
        return CutisError(f"The scheduler at {self._address} was lost. Run this again when it is back.")
