"""An illustrative learner that judges each payoff against a moving aspiration."""

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, copies, draw, unit
from checks.models.population import Sampler
from checks.models.punishment import proportional


def learn(
    rng: Generator, pay: Sampler, learners: int, rounds: int, step: float, aspiration_step: float
) -> Array:
    """Each learner's first-action probability and aspiration, starting from (0.5, 0)."""
    p, aspiration = copies([0.5, 0.5], learners), np.zeros(learners)
    for _ in range(rounds):
        action = draw(rng, p)
        surprise = pay(action) - aspiration
        p += proportional(p, unit(action, 2), step * surprise)
        aspiration += aspiration_step * surprise
    return np.array([p[0], aspiration])
