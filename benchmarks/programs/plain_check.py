"""A `Check` that only asserts, so that peers and floors can run the same files as `record`.

It is copied beside a suite as record.py. `python record.py NAME` runs one check and prints its
numbers.
"""

import importlib
import math
import sys

import numpy as np


class Check:
    def __init__(self) -> None:
        self.rng = np.random.default_rng()
        self.observed: dict[str, float] = {}

    def close(self, name: str, observed: float, expected: float) -> None:
        assert math.isclose(observed, expected), name
        self.observed[name] = observed


def run(name: str) -> dict[str, float]:
    check = Check()
    importlib.import_module(name).matching(check)
    return check.observed


if __name__ == "__main__":
    sys.path.insert(0, "checks")
    print(run(sys.argv[1]))
