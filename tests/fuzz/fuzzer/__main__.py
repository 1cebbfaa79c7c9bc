"""`python tests/fuzz/fuzzer TARGET [SEED]`, in an empty folder, where the last input stays.

A target's `cases()` yields (name, count, attempt). `attempt(rng)` damages an input, reads it and checks the result.
"""

import faulthandler
import importlib
import os
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter

from cutis.errors import CutisError

MOST_BYTES, MOST_CPU_S_A_CASE = 4 * 2**30, 60

target, seed = [*sys.argv[1:], "0"][:2]
resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
faulthandler.register(signal.SIGPROF, chain=True)  # shows where, then ends the process, even inside C
faults, totals = Counter(), Counter()
for name, count, attempt in importlib.import_module(target).cases():
    outcomes, started = Counter(), time.process_time()
    for number in range(round(count * float(os.environ.get("CUTIS_FUZZ", 1)))):
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_S_A_CASE)
        try:
            try:
                attempt(random.Random(f"{seed} {name} {number}"))
                outcomes["read"] += 1
            except CutisError as error:
                assert not isinstance(error.__cause__, MemoryError), "only the cap on memory stopped it"
                outcomes["refused"] += 1
        except Exception as error:
            faults[place := (name, type(error), traceback.extract_tb(error.__traceback__)[-1][:2])] += 1
            if faults[place] == 1:
                print(f"{name}, case {number}: {traceback.format_exc(-3)}", file=sys.stderr)
    signal.setitimer(signal.ITIMER_PROF, 0)
    print(f"{name}: {dict(outcomes)}, {time.process_time() - started:.1f} s of CPU", flush=True)
    totals += outcomes
assert totals["read"] and totals["refused"], "the damage is too light or too heavy to test anything"
sys.exit(bool(faults))
