"""What the population models share. A population is a column of head counts, one for each type."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, Choices

SHARES = np.array([0.5, 0.3, 0.2])
QUALITY = np.array([0.3, 0.6, 0.9])
MEMBERS = 4000

Sampler = Callable[[Choices], Array]
"""Gives a fresh reward sample in [0, 1] for each of an array of types."""

Protocol = Callable[[Generator, Array, Sampler], Array]
"""Gives each population's change in head counts over one revision."""


def coin_samples(rng: Generator, quality: Array) -> Sampler:
    """Samples of 0 or 1, whose mean is the type's quality."""
    return lambda types: (rng.random(len(types)) < quality[types]).astype(float)


def close_samples(rng: Generator, quality: Array) -> Sampler:
    """Samples uniform within 0.1 of the type's quality."""
    return lambda types: quality[types] + rng.uniform(-0.1, 0.1, len(types))


def perfect_samples(types: Choices) -> Array:
    """Samples of 1 whatever the type, which leave copying blind to quality."""
    return np.ones(len(types))


def net_flow(switches: Array) -> Array:
    """Arrivals less departures, where switches[b, a] is the chance of a switch from b to a."""
    flow: Array = switches.sum(axis=0) - switches.sum(axis=1)
    return flow
