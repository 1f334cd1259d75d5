"""Times harness beside its peers, and finds the worst gap. Run it with `python -m benchmarks`."""
