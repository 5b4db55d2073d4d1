"""Solving differential equations, and measuring how fast a process approaches a solution."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from checks.models.arrays import Array

DT = 0.01

# Noise of order √θ has order 1/2. The band lets a quartered step divide the error by 1.6 to 2.5.
QUARTERED_STEPS = (0.04, 0.01, 0.0025)
NOISE_ORDER, ORDER_TOLERANCE = 0.5, 0.16

Field = Callable[[Array], Array]


def solve(field: Field, start: ArrayLike, time: float) -> Array:
    """The state at 0, DT, ... `time` along axis 0, by fourth-order Runge-Kutta."""
    x = np.array(start, dtype=float)
    path = [x]
    for _ in range(round(time / DT)):
        k1 = field(x)
        k2 = field(x + DT / 2 * k1)
        k3 = field(x + DT / 2 * k2)
        k4 = field(x + DT * k3)
        x = x + DT / 6 * (k1 + k4 + 2 * (k2 + k3))
        path.append(x)
    return np.array(path)


def rms_errors(ends: list[Array], limit: Array) -> Array:
    """For each batch of end points, the root-mean-square distance of its columns from `limit`."""
    return np.sqrt([((end.T - limit) ** 2).sum(axis=1).mean() for end in ends])


def orders(errors: Array) -> Array:
    """The power of the step at which the error falls, between successive QUARTERED_STEPS."""
    return np.diff(np.log(errors)) / np.diff(np.log(QUARTERED_STEPS))
