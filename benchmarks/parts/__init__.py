"""The parts of the benchmark. Each has a `run(bench)` that yields tables."""
