"""Börgers and Sarin's biological model: payoffs are offspring, and only the old die."""

from checks.models.arrays import Array
from checks.models.games import Pair


def births(p: Array, q: Array, payoffs: Array, step: Array | float) -> Array:
    """The offspring of each type, when a fraction `step` of the population is paired off."""
    pairings = step * p[:, None] * q
    offspring: Array = (pairings * payoffs).sum(axis=1)
    return offspring


def generation(p: Array, q: Array, payoffs: Array, step: Array | float) -> Array:
    """The next shares. As many die as are born, in proportion among the old."""
    born = births(p, q, payoffs, step)
    deaths: Array = born.sum(axis=0) * p / p.sum(axis=0)
    return p - deaths + born


def evolve(populations: Pair, game: Pair, step: float, generations: int) -> Pair:
    """Two populations that breed at the same time, each against the other."""
    p, q = populations
    row, column = (payoffs[..., None] for payoffs in game)
    for _ in range(generations):
        p, q = generation(p, q, row, step), generation(q, p, column, step)
    return p, q
