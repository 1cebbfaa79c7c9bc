"""What a benchmark is made of. Every fresh process imports this, so it uses only the standard library."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
CUTIS = Path(sys.executable).with_name("cutis")
LIBRARY, COMMAND, WEB = "library", "command", "web"
OUT = Path("out")
"""A job's relative paths lie in a folder that is new at each run, so that no run resumes another."""


class Took(NamedTuple):
    """A function returns this when only a part of it is to be timed, or to add a fact to its row."""

    seconds: float
    note: str = ""
    megabytes: float | None = None


def timed(function, *arguments, **options):
    start = time.perf_counter()
    answer = function(*arguments, **options)
    return answer if isinstance(answer, Took) else Took(time.perf_counter() - start)


@contextmanager
def _afresh(arguments):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CUTIS_CACHE"] = f"{scratch}/cache"
        yield [scratch / one if isinstance(one, Path) else one for one in arguments]


class Call:
    """A function and its arguments. It is pickled, so a fresh process imports only what it names."""

    def __init__(self, function, *arguments, **options):
        self.function, self.arguments, self.options = function, arguments, options

    def __call__(self):
        with _afresh(self.arguments) as arguments:
            return timed(self.function, *arguments, **self.options)


class Command:
    """A program, from its start to its exit."""

    def __init__(self, *words):
        self.words = words

    def __call__(self):
        with _afresh(self.words) as words:
            watched = [sys.executable, "-m", "benchmarks.stopwatch", *map(str, words)]
            done = subprocess.run(watched, cwd=ROOT, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{' '.join(watched[3:])} exited with {done.returncode}:\n{done.stderr[-3000:]}")
        seconds, megabytes = map(float, done.stdout.split())
        return Took(seconds, megabytes=megabytes)


cutis_command = partial(Command, CUTIS)


@dataclass(frozen=True)
class Rival:
    name: str
    job: Call | Command
    goal: float | None = None
    """How many times faster Cutis should be; against a floor, how many times as long it may take."""
    share: float = 1.0
    """The part of the work that it is given. Its time is divided by this."""
    serial: bool = False
    """It uses one core where Cutis uses all, so in the ratio to the fastest peer it is credited with all."""
    warm_up: Call | None = None
    """A small job that loads what a slow one needs. By default the job itself runs once untimed."""


class Peer(Rival):
    """Another way to get the same work done."""


class Floor(Rival):
    """A part of the work that no one can leave out."""


class Yardstick(Rival):
    """Other work, with which a goal compares this."""


class Trial(NamedTuple):
    size: str
    job: Call | Command
    rivals: Sequence[Rival] = ()
    check: Callable[[], str] | None = None
    """Compares answers, untimed and at the usual size, and says what it found."""


@dataclass(frozen=True)
class Case:
    name: str
    interface: str
    setup: Callable[..., Trial]
    """Given `Inputs`. A feature's cases all run at the usual size before any is set up at the larger."""
    grows: bool = True
    """Whether to run it at ten times the size too."""
    growth_goal: float | None = 12
    outgrows_its_data: bool = False
    """Whether the larger size adds to the data of the usual one, which can then not be run again."""
    far: int = 0
    """The multiple that `--far` runs it at."""
    is_batch: bool = False
    """Whether its peak memory should stay flat."""
    cold: bool = True
    inline: bool = False
    """Only time it warm, in the feature's process. For variants of a case that has processes of its own."""
    rounds: int = 1
    """The fewest timed runs."""


def case(name, interface, **options):
    return partial(Case, name, interface, **options)


def cores():
    from cutis.cores import available

    return available()


def on_all_cores(function, items):
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(function, items))
