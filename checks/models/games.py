"""Learners playing games. payoffs[j, k] is what a player earns with j when its opponent plays k."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, draw, on_simplex, unit

Rule = Callable[[Array, Array, Array], Array]
"""Gives the change in p from p, the unit vector of the action played, and θ times its payoff."""

Pair = tuple[Array, Array]
"""Something for the row player and the same for the column player."""


class Games(NamedTuple):
    """Games of one shape along the last axis, each with a state of play and a step."""

    p: Array
    q: Array
    payoffs: Array
    step: Array


def random_games(rng: Generator, lowest: float, highest: float) -> Iterator[Games]:
    """1000 games: 40 of each shape from 2 by 2 to 6 by 6."""
    for rows, columns in product(range(2, 7), repeat=2):
        yield Games(
            p=on_simplex(rng, rows, 40),
            q=on_simplex(rng, columns, 40),
            payoffs=rng.uniform(lowest, highest, (rows, columns, 40)),
            step=rng.uniform(0.05, 1, 40),
        )


def earnings(payoffs: Array, q: Array) -> Array:
    """The mean payoff of each action against an opponent who plays q."""
    means: Array = (payoffs * q).sum(axis=1)
    return means


def expected_change(rule: Rule, p: Array, q: Array, payoffs: Array) -> Array:
    """The mean of a rule's change, summed over every pair of actions."""
    played = np.eye(len(p))[:, :, None, None]
    changes = rule(p[:, None, None], played, payoffs)
    mean: Array = (p[:, None] * q * changes).sum(axis=(1, 2))
    return mean


def play_round(rng: Generator, rule: Rule, players: Pair, game: Pair, step: float) -> Pair:
    """Both players draw an action, and then both learn."""
    p, q = players
    j, k = draw(rng, p), draw(rng, q)
    return (
        p + rule(p, unit(j, len(p)), step * game[0][j, k]),
        q + rule(q, unit(k, len(q)), step * game[1][k, j]),
    )


def play(rng: Generator, rule: Rule, players: Pair, game: Pair, step: float, rounds: int) -> Pair:
    """The two players' probabilities after some rounds."""
    for _ in range(rounds):
        players = play_round(rng, rule, players, game, step)
    return players


def play_alone(
    rng: Generator, rule: Rule, p: Array, q: Array, payoffs: Array, step: float, rounds: int
) -> Array:
    """One player's probabilities after some rounds against an opponent who always plays q."""
    for _ in range(rounds):
        j, k = draw(rng, p), draw(rng, q)
        p = p + rule(p, unit(j, len(p)), step * payoffs[j, k])
    return p
