"""The weighted voter: members broadcast in proportion to their samples; the first heard wins."""

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, Choices, draw, unit
from checks.models.population import Sampler, net_flow


def listen(rng: Generator, counts: Array, sample: Sampler) -> Choices:
    """The type first heard in each population: random members speak until one gets through."""
    first_heard = np.empty(counts.shape[1], dtype=int)
    waiting = np.arange(counts.shape[1])
    while len(waiting):
        speakers = draw(rng, counts.take(waiting, axis=1))
        loudness = sample(speakers)
        first_heard[waiting] = speakers
        waiting = waiting[rng.random(len(waiting)) >= loudness]
    return first_heard


def revise(rng: Generator, counts: Array, sample: Sampler) -> Array:
    """Each population's change in head counts over one revision."""
    reviser = draw(rng, counts)
    return unit(listen(rng, counts, sample), len(counts)) - unit(reviser, len(counts))


def revise_frozen(rng: Generator, types: Choices, sample: Sampler, trials: int) -> Array:
    """Revisions of one small population, given as its members' types, with samples of 0 or 1.

    Everyone else samples once. The reviser copies one of those who drew 1, or stays if none did.
    """
    reviser = rng.integers(len(types), size=trials)
    audible = np.array([sample(np.full(trials, member)) for member in types])
    audible[reviser, np.arange(trials)] = 0
    copied = np.where(audible.any(axis=0), draw(rng, audible), reviser)
    return unit(types[copied], types.max() + 1) - unit(types[reviser], types.max() + 1)


def expected_change(shares: Array, quality: Array) -> Array:
    """The mean of a revision, summed over every pair of reviser and speaker."""
    # Each silent speaker starts the wait afresh, which sums to a geometric series.
    silence = (shares * (1 - quality)).sum(axis=0)
    heard_first = shares * quality / (1 - silence)
    return net_flow(shares[:, None] * heard_first[None, :])
