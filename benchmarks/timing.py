"""Time contestants side by side."""

import statistics
import time


def race(title, contestants, rounds=7):
    """Run each once to warm it, then take turns. Prints and returns the median seconds."""
    times = {name: [] for name in contestants}
    for _ in range(rounds + 1):
        for name, run in contestants.items():
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    first = next(iter(medians.values()))
    print(title)
    for name, seconds in medians.items():
        print(f"  {name:42}{seconds * 1000:10.1f} ms{seconds / first:8.2f}×", flush=True)
    return medians
