"""Matching pennies, and its replicator equations in the two first-action probabilities (p, q)."""

import numpy as np

from checks.models.arrays import Array, copies
from checks.models.games import Pair

START = (0.8, 0.3)
WIN, LOSS = 0.8, 0.2
STAKE = WIN - LOSS


def pennies(win: float = WIN, loss: float = LOSS) -> Pair:
    """The payoff matrices. The row player wins on a match, and the column player otherwise."""
    match = np.eye(2, dtype=bool)
    return np.where(match, win, loss), np.where(match, loss, win)


def at_start(pairs: int = 1) -> Pair:
    """Both players' probability vectors at START."""
    p, q = START
    return copies([p, 1 - p], pairs), copies([q, 1 - q], pairs)


def position(players: Pair) -> Array:
    """(p, q) for each pair of players."""
    return np.array([players[0][0], players[1][0]])


def taylor_field(state: Array) -> Array:
    p, q = state.tolist()
    return np.array([STAKE * p * (1 - p) * (2 * q - 1), -STAKE * q * (1 - q) * (2 * p - 1)])


def maynard_smith_field(state: Array) -> Array:
    p, q = state.tolist()
    match = p * q + (1 - p) * (1 - q)
    mean_payoffs: Array = np.array([LOSS + STAKE * match, WIN - STAKE * match])
    return taylor_field(state) / mean_payoffs


def interiority(state: Array) -> Array:
    """H = p(1 − p)q(1 − q), which is 1/16 at the centre and 0 on the boundary."""
    h: Array = (state * (1 - state)).prod(axis=0)
    return h
