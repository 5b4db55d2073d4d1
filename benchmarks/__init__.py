"""Measurements of `record`. Run `python -m benchmarks --help` from the checkout."""
