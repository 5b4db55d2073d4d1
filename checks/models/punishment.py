"""Cross learning with payoffs of either sign. A punished action loses probability to the others."""

import numpy as np

from checks.models.arrays import Array
from checks.models.cross import cross


def alternatives(p: Array, played: Array) -> Array:
    """The probabilities of the other actions, given that the one played is not among them."""
    others = p * (1 - played)
    # Dividing by 1 − p[played] instead lets rounding errors grow until p leaves the simplex.
    total: Array = others.sum(axis=0)
    return others / total


def learn(p: Array, played: Array, payoff: Array, heirs: Array) -> Array:
    """The change in p, where `heirs` shares out whatever a punished action loses."""
    lost: Array = np.maximum(-payoff, 0) * (p * played).sum(axis=0)
    return cross(p, played, np.maximum(payoff, 0)) + lost * (heirs - played)


def proportional(p: Array, played: Array, payoff: Array) -> Array:
    """The other actions gain in proportion to their probabilities."""
    return learn(p, played, payoff, alternatives(p, played))


def one_heir(p: Array, played: Array, payoff: Array, odds: Array) -> Array:
    """The mean change when a single action, drawn with the given odds, gains it all."""
    heirs = np.eye(len(p)).reshape(len(p), len(p), *[1] * (played.ndim - 1))
    changes = [odds[j] * learn(p, played, payoff, heir) for j, heir in enumerate(heirs)]
    mean: Array = np.sum(changes, axis=0)
    return mean
