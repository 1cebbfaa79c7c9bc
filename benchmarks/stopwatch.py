"""Run a command, and print its seconds and peak megabytes.

A process inherits its parent's peak, so the parent must be as small as this one.
"""

import os
import resource
import subprocess
import sys
import time

STARTED = "BENCHMARK_STARTED"


def peak_megabytes(who):
    return resource.getrusage(who).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


if __name__ == "__main__":
    start = time.monotonic()
    done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, env=os.environ | {STARTED: str(start)})
    print(time.monotonic() - start, peak_megabytes(resource.RUSAGE_CHILDREN))
    sys.exit(done.returncode)
