"""Suites of generated checks. Each check is its own file and imports one shared model."""

from pathlib import Path
from typing import NamedTuple

MODEL_FILE = "checks/urn_model.py"
MODEL = '''\
"""Draws from an urn with balls of several colours."""

import time

import numpy as np


def shares(rng, colours):
    weights = rng.random(colours) + 0.1
    return weights / weights.sum()


def chance_of_a_match(shares):
    return float(np.trace(np.outer(shares, shares)))


def shuffle(rng, shares, seconds):
    """Use that much processor time, so that the suite weighs the same on every machine."""
    end = time.process_time() + seconds
    while time.process_time() < end:
        rng.shuffle(shares)
'''

CHECK = '''\
{imports}from record import Check
import urn_model


def matching(c: Check) -> None:
    """Two draws from urn {number} match with the sum of the squared shares."""
    shares = urn_model.shares(c.rng, {colours})
{work}    c.close("match", urn_model.chance_of_a_match(shares), float(shares @ shares))
'''


class Suite(NamedTuple):
    name: str
    description: str
    size: int
    imports: tuple[str, ...] = ()
    work: str = ""


TINY = Suite("tiny", "checks of under 1 ms", 1000)
BUSY = Suite("busy", "checks of 40 ms", 200, work="urn_model.shuffle(c.rng, shares, 0.040)")
SCIPY = Suite(
    "scipy",
    "small checks that import scipy.stats",
    200,
    imports=("scipy.stats",),
    work='c.close("entropy", scipy.stats.entropy(shares), scipy.special.entr(shares).sum())',
)


def write_checks(root: Path, suite: Suite, count: int) -> list[str]:
    """Write `count` checks under root/checks, and return their references."""
    if not count:
        return []
    (root / "checks").mkdir(parents=True, exist_ok=True)
    (root / MODEL_FILE).write_text(MODEL)
    imports = "".join(f"import {module}\n" for module in suite.imports)
    work = f"    {suite.work}\n" if suite.work else ""
    refs = []
    for number in range(1, count + 1):
        path = f"checks/check_{number:05}.py"
        source = CHECK.format(imports=imports, work=work, number=number, colours=2 + number % 9)
        (root / path).write_text(source)
        refs.append(f"{path}::matching")
    return refs
