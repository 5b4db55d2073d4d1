"""Matching pennies in the long run: the equation cycles, and the population spirals outwards."""

from math import exp, log1p

import numpy as np

from checks.models import biological, ode
from checks.models.arrays import Array
from checks.models.pennies import (
    STAKE,
    START,
    at_start,
    interiority,
    pennies,
    position,
    taylor_field,
)
from record import Check


def crossings(x: Array) -> Array:
    """The fractional indices at which x passes through zero."""
    before = np.flatnonzero(x[:-1] * x[1:] < 0)
    return before + x[before] / (x[before] - x[before + 1])


def elliptic_k(m: float) -> float:
    """The complete elliptic integral of the first kind, by the midpoint rule."""
    angles = (np.arange(200) + 0.5) * np.pi / 400
    return float(np.pi / 2 * np.mean((1 - m * np.sin(angles) ** 2) ** -0.5))


def closed_orbits(c: Check) -> None:
    """The replicator equation keeps H = p(1 − p)q(1 − q) fixed, and cycles with a known period."""
    h = interiority(np.array(START))
    path = ode.solve(taylor_field, START, time=100).T
    c.close("H along the orbit", interiority(path), h, rtol=1e-9, atol=0)

    period = 2 * ode.DT * np.diff(crossings(path[0] - 0.5)).mean()
    c.close("period", period, 8 * elliptic_k(1 - 16 * float(h)) / STAKE, atol=0.001)
    with c.control("column player's sign reversed"):
        wrong = ode.solve(lambda state: taylor_field(state) * [1, -1], START, time=10).T
        c.close("H along the orbit", interiority(wrong), h, rtol=1e-9, atol=0)


def probability(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))


def log_odds_path(step: float, generations: int, *, in_turn: bool = False) -> Array:
    """Both populations' log-odds. Plain shares would round onto the boundary and seem to settle."""

    def gain(own: float, other: float, stake: float) -> float:
        lead = step * stake * (2 * probability(other) - 1)
        return log1p(probability(-own) * lead) - log1p(-probability(own) * lead)

    x, y = (float(np.log(share / (1 - share))) for share in START)
    path = [(x, y)]
    for _ in range(generations):
        new_x = x + gain(x, y, STAKE)
        x, y = new_x, y + gain(y, new_x if in_turn else x, -STAKE)
        path.append((x, y))
    return np.array(path).T


def log_h(log_odds: Array) -> Array:
    values: Array = -(np.logaddexp(0, log_odds) + np.logaddexp(0, -log_odds)).sum(axis=0)
    return values


def outward_spiral(c: Check) -> None:
    """With a finite step, the biological model spirals towards the boundary and keeps turning."""
    step = 0.1
    path = log_odds_path(step, 10_000)
    shares = position(biological.evolve(at_start(), pennies(), step, 1000))[:, 0]
    predicted = [probability(x) for x in path[:, 1000]]
    c.close("shares after 1000 generations", shares, predicted, rtol=0, atol=1e-10)

    c.close("steps at which H fails to fall", np.sum(np.diff(log_h(path)) >= 0), 0)
    c.that("p still crosses 1/2 in the last 1000 steps", len(crossings(path[0, -1000:])) > 0)
    c.measure("crossings of p = 1/2", len(crossings(path[0])))
    c.measure("final H", np.exp(log_h(path)[-1]))
    with c.control("populations that breed in turn"):
        wrong = log_odds_path(step, 1000, in_turn=True)
        c.close("steps at which H fails to fall", np.sum(np.diff(log_h(wrong)) >= 0), 0)
