"""Every feature timed beside its peers: `python -m benchmarks`. docs/speed.md gives the method."""
