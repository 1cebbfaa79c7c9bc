"""Measure one feature's cases, saving each result as it comes. As a program, it is that feature's process."""

import importlib
import json
import os
import pickle
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import machine
from benchmarks.cases import Case, Command, Yardstick, cores
from benchmarks.inputs import Inputs
from benchmarks.race import MOST_ROUNDS, race

MADE_BY_A_FIRST_RUN = ("NUMBA_CACHE_DIR", "HF_ASSETS_CACHE")


def cases_of(feature):
    module = importlib.import_module(f"benchmarks.features.{feature}")
    return [one for one in vars(module).values() if isinstance(one, Case)]


def in_fresh_process(jobs, to_race=None):
    with tempfile.TemporaryDirectory() as folder:
        plan, report = Path(folder, "plan"), Path(folder, "report")
        with plan.open("wb") as file:
            for step in (*jobs, to_race):
                pickle.dump(step, file, pickle.HIGHEST_PROTOCOL)
        Command(sys.executable, "-m", "benchmarks.race", plan, report)()
        return json.loads(report.read_text())


def at_usual_size(case, trial, most_rounds, cold):
    job, rounds = trial.job, (case.rounds, most_rounds)
    if case.inline or isinstance(job, Command):
        first = job().seconds if most_rounds > 1 else None  # a smoke run needs no warming
        found = race(job, trial.rivals, *rounds)
        if cold:  # a command's every run is a fresh process
            found |= {"cold": first, "fresh": found["seconds"]}
    else:
        first = in_fresh_process([job])["first"] if cold else None
        found = in_fresh_process([job], (job, trial.rivals, *rounds))
        if cold:
            found |= {"cold": first, "fresh": found["first"]}
    return found | ({"note": trial.check()} if trial.check else {})


def at_larger_size(case, trial, most_rounds, usual_job):
    """The usual size takes turns with it, since a shared machine's pace drifts from minute to minute."""
    steady = [rival for rival in trial.rivals if isinstance(rival, Yardstick)]
    contest = trial.job, steady if case.outgrows_its_data else [Yardstick("the usual size", usual_job)], 2, most_rounds
    if case.inline or isinstance(trial.job, Command):
        return race(*contest)
    return in_fresh_process([usual_job, trial.job], contest)


def measure(feature, path, seed, smoke, far):
    cases = [case for case in cases_of(feature) if case.far or not far]
    rows = {
        case: {"name": case.name, "interface": case.interface, "goal": case.growth_goal, "is_batch": case.is_batch}
        for case in cases
    }
    result = {"machine": machine.describe(), "cores": cores(), "load": os.getloadavg()[0], "seed": seed}
    result["rows"] = list(rows.values())
    start, usual_jobs, most_rounds = time.monotonic(), {}, 1 if smoke else MOST_ROUNDS

    def save(complete):
        path.write_text(json.dumps(result | {"spent": time.monotonic() - start, "complete": complete}, indent=1))

    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:

        def run(case, times):
            trial = case.setup(Inputs(Path(folder), seed, smoke, times, stack))
            cold = case.cold and not (case.inline or far or smoke)
            cache = {name: f"{folder}/{name}-{cases.index(case)}" for name in MADE_BY_A_FIRST_RUN if cold}
            with patch.dict(os.environ, cache):
                if times == 1:
                    usual_jobs[case] = trial.job
                    found = at_usual_size(case, trial, most_rounds, cold)
                elif smoke:  # the usual size has shown that it runs in a fresh process
                    found = trial.job()._asdict()
                else:
                    found = at_larger_size(case, trial, most_rounds, usual_jobs[case])
            return found | {"size": trial.size, "times": times}

        turns = [(case, "usual", 1) for case in cases]
        turns += [(case, "larger", 2 if smoke else case.far if far else 10) for case in cases if case.grows]
        for case, size, times in turns:
            if "error" in (row := rows[case]):
                continue
            began = time.monotonic()
            try:
                row[size] = run(case, times)
            except Exception as error:  # one case's fault must not cost the others their run
                traceback.print_exc()
                row["error"] = repr(error)[:200]
            spent = time.monotonic() - began
            print(f"{spent:6.1f} s  {feature}: {case.name}, {case.interface}, {times}×", file=sys.stderr, flush=True)
            save(complete=False)
    save(complete := not any("error" in row for row in rows.values()))
    return complete


if __name__ == "__main__":
    options = json.loads(sys.argv[3])
    sys.exit(not measure(sys.argv[1], Path(sys.argv[2]), **options))
