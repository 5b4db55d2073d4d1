"""Imitation of success: meet a random partner, and copy it with its sample as the chance."""

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, Choices, draw, unit
from checks.models.population import Sampler, net_flow


def meet(rng: Generator, counts: Array, *, exclude_self: bool = False) -> tuple[Choices, Choices]:
    """The types of each population's reviser and of its partner."""
    reviser = draw(rng, counts)
    candidates = counts - unit(reviser, len(counts)) if exclude_self else counts
    return reviser, draw(rng, candidates)


def copy(rng: Generator, reviser: Choices, partner: Choices, chance: Array, types: int) -> Array:
    """The change in head counts when each reviser copies its partner with the given chance."""
    adopted = np.where(rng.random(len(chance)) < chance, partner, reviser)
    return unit(adopted, types) - unit(reviser, types)


def revise(rng: Generator, counts: Array, sample: Sampler, *, exclude_self: bool = False) -> Array:
    """Each population's change in head counts over one revision."""
    reviser, partner = meet(rng, counts, exclude_self=exclude_self)
    return copy(rng, reviser, partner, sample(partner), len(counts))


def expected_change(shares: Array, quality: Array) -> Array:
    """The mean of a revision, summed over every pair of reviser and partner."""
    return net_flow(shares[:, None] * (shares * quality)[None, :])
