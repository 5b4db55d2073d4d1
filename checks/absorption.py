"""Matching pennies in the long run: Cross learners end in a corner, and chance picks which."""

from itertools import product

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, on_simplex
from checks.models.cross import cross
from checks.models.games import Rule, play_round
from checks.models.pennies import LOSS, START, WIN, at_start, interiority, pennies, position
from record import Check

STEP = 0.5
ROUNDS = 2000
CORNERS = np.array([(1, 1), (1, 0), (0, 0), (0, 1)])  # Each is a quarter turn from the last.
NODES = (1 - np.cos(np.linspace(0, np.pi, 201))) / 2  # Dense at the edges, where chances are steep.


def forgetful(p: Array, played: Array, reward: Array) -> Array:
    """Cross's rule, followed by a pull of 1% towards the centre."""
    return 0.99 * (p + cross(p, played, reward)) + 0.005 - p


def expected_h(rule: Rule, p: Array, q: Array, step: Array) -> Array:
    """The mean of H after one round, summed over the four pairs of actions."""
    row, column = pennies()
    played, mean = np.eye(2)[:, :, None], np.zeros_like(step)
    for j, k in product(range(2), repeat=2):
        next_p = p + rule(p, played[j], step * row[j, k])
        next_q = q + rule(q, played[k], step * column[k, j])
        mean += p[j] * q[k] * interiority(position((next_p, next_q)))
    return mean


def settle(rng: Generator, rule: Rule, pairs: int) -> Array:
    """The corner (p, q) of each pair that settles within ROUNDS.

    No path reaches a corner in finite time. A pair has settled when its chance of ever again
    playing outside the nearest one is below 1e-9.
    """
    (p, q), game, corners = at_start(pairs), pennies(), []
    for _ in range(ROUNDS):
        p, q = play_round(rng, rule, (p, q), game, STEP)
        settled = (p.min(axis=0) + q.min(axis=0)) / (LOSS * STEP) < 1e-9
        corners.append(position((p[:, settled], q[:, settled])).round())
        p, q = p.compress(~settled, axis=1), q.compress(~settled, axis=1)
        if not p.size:
            break
    return np.hstack(corners).T


def interpolate(values: Array, points: Array) -> Array:
    """Rows at `points`, taken linearly between the rows of `values` at NODES."""
    index = np.interp(points, NODES, np.arange(len(NODES)))
    below = np.minimum(index.astype(int), len(NODES) - 2)
    rows: Array = values[below] + (index - below)[:, None] * (values[below + 1] - values[below])
    return rows


def chance_of_first_corner() -> Array:
    """The chance of ending at (1, 1) from each pair of NODES: it equals its own next mean."""
    p, q = NODES[:, None], NODES[None, :]
    up = {u: 1 - (1 - NODES) * (1 - STEP * u) for u in (WIN, LOSS)}
    down = {u: NODES * (1 - STEP * u) for u in (WIN, LOSS)}
    outcomes = [
        (p * q, up[WIN], up[LOSS]),
        (p * (1 - q), up[LOSS], down[WIN]),
        ((1 - p) * q, down[LOSS], up[WIN]),
        ((1 - p) * (1 - q), down[WIN], down[LOSS]),
    ]
    chance: Array = p * q
    while True:
        previous, chance = chance, np.zeros_like(chance)
        for weight, next_p, next_q in outcomes:
            chance += weight * interpolate(interpolate(previous, next_p).T, next_q).T
        if np.abs(chance - previous).max() < 1e-8:
            return chance


def corner_chances(first_corner: Array, p: float, q: float) -> list[float]:
    """The chance of each of CORNERS from (p, q). A quarter turn maps the game onto itself."""
    chances = []
    for _ in CORNERS:
        chances.append(
            interpolate(interpolate(first_corner, np.array([p])).T, np.array([q])).item()
        )
        p, q = 1 - q, p
    return chances


def absorption(c: Check) -> None:
    """Cross learners settle in a corner, each corner as often as its absorption equation says."""
    p, q, step = on_simplex(c.rng, 2, 1000), on_simplex(c.rng, 2, 1000), c.rng.random(1000)
    shrunk = (1 - (WIN * step) ** 2) * (1 - (LOSS * step) ** 2) * interiority(position((p, q)))
    c.close("mean H after one round", expected_h(cross, p, q, step), shrunk, rtol=0, atol=1e-12)

    pairs = 20_000
    ends = settle(c.rng, cross, pairs)
    c.close("share of pairs that settle", len(ends) / pairs, 1)
    reached = (ends[:, None] == CORNERS).all(axis=2)
    c.that("every corner is reached", reached.any(axis=0))
    first_corner = chance_of_first_corner()  # The grid errs by a fraction of a standard error.
    c.mean("chance of each corner", reached, corner_chances(first_corner, *START))
    c.close("chance from the centre", corner_chances(first_corner, 0.5, 0.5)[0], 1 / 4, atol=1e-6)

    with c.control("learners who forget"):
        c.close("mean H after one round", expected_h(forgetful, p, q, step), shrunk, atol=1e-12)
        c.close("share of pairs that settle", len(settle(c.rng, forgetful, 50)) / 50, 1)
