"""Illustrative Q-learners, who choose actions in proportion to exp(value / TEMPERATURE)."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, draw, unit
from checks.models.games import Pair

TEMPERATURE = 0.2


def policy(values: Array) -> Array:
    weights: Array = np.exp(values / TEMPERATURE)
    total: Array = weights.sum(axis=0)
    return weights / total


def values_for(p: Array) -> Array:
    """Values centred on 0.5 that give the policy p."""
    values: Array = 0.5 + TEMPERATURE * (np.log(p) - np.log(p).mean(axis=0))
    return values


def history(
    rng: Generator, players: Pair, game: Pair, step: float, rounds: int, *, played_only: bool
) -> Iterator[Pair]:
    """Both policies after each round.

    Values move towards what they would have earned against the opponent's action: all of them,
    or as in ordinary Q-learning only the value of the action played.
    """
    values = [values_for(p) for p in players]
    for _ in range(rounds):
        actions = [draw(rng, p) for p in players]
        for value, payoffs, own, other in zip(values, game, actions, actions[::-1], strict=True):
            updated = unit(own, len(value)) if played_only else 1
            value += step * updated * (payoffs.take(other, axis=1) - value)
        players = policy(values[0]), policy(values[1])
        yield players
