"""Time one job, and its rivals in turn with it. As a program, it is the fresh process that a job is timed in."""

import gc
import json
import os
import pickle
import resource
import statistics
import sys
import time
from pathlib import Path

from benchmarks.stopwatch import STARTED, peak_megabytes

MOST_ROUNDS, ENOUGH_S = 9, 1.0


def race(job, rivals, rounds, most_rounds):
    """Medians, for a `job` that is warm already. Each takes turns until it has had `rounds` and `ENOUGH_S`."""
    jobs, absent = {None: job}, {}
    for rival in rivals:
        try:
            (rival.warm_up or rival.job)()
            jobs[rival.name] = rival.job
        except ModuleNotFoundError as error:
            absent[rival.name] = error.name
    gc.freeze()  # as the command and the server do once their libraries are loaded
    runs, spent = {name: [] for name in jobs}, dict.fromkeys(jobs, 0.0)
    for turn in range(most_rounds):
        for name, run in jobs.items():
            if turn < rounds or spent[name] < ENOUGH_S:
                start = time.monotonic()
                runs[name].append(run())
                spent[name] += time.monotonic() - start
    medians = {name: statistics.median(took.seconds for took in taken) for name, taken in runs.items()}
    last = runs[None][-1]
    return {
        "seconds": medians[None],
        "runs": [took.seconds for took in runs[None]],
        "note": last.note,
        "megabytes": last.megabytes,
        "rivals": [
            {"name": rival.name, "kind": type(rival).__name__.lower(), "goal": rival.goal, "share": rival.share}
            | {"serial": rival.serial, "absent": absent.get(rival.name), "seconds": None}
            | (
                {"seconds": medians[rival.name] / rival.share, "note": runs[rival.name][-1].note}
                if rival.name in runs
                else {}
            )
            for rival in rivals
        ],
    }


def main(plan, report):
    """`plan` holds pickles, each read only when its turn comes: jobs to run once, then `race`'s arguments or None."""
    found = {}
    with plan.open("rb") as file:
        while callable(step := pickle.load(file)):
            took = step()
            found.setdefault("first", time.monotonic() - float(os.environ[STARTED]))
            found |= {"seconds": took.seconds, "runs": [took.seconds], "note": took.note}
    peak = peak_megabytes(resource.RUSAGE_SELF)
    if step:
        found |= race(*step)
    report.write_text(json.dumps(found | {"megabytes": peak}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
