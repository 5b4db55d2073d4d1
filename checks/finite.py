"""Populations of ten, where the replicator equations no longer hold."""

from itertools import product
from math import comb, prod

import numpy as np
from numpy.random import Generator

from checks.models import imitation, voter
from checks.models.arrays import Array, copies, draw, unit
from checks.models.population import QUALITY, Protocol, Sampler, coin_samples, perfect_samples
from checks.models.replicator import maynard_smith, taylor
from record import Check

N = 10


def frozen_voter_drift(counts: Array) -> Array:
    """The exact drift, summed over the reviser's type and how many of each type draw a 1."""
    drift = np.zeros(len(counts))
    for share, reviser in zip(counts / N, np.eye(len(counts), dtype=int), strict=True):
        others = counts - reviser
        for ones in product(*(range(n + 1) for n in others)):
            if any(ones):
                chance = prod(
                    comb(n, k) * q**k * (1 - q) ** (n - k)
                    for n, k, q in zip(others, ones, QUALITY, strict=True)
                )
                drift += share * chance * (np.array(ones) / sum(ones) - reviser)
    return drift


def size_bias(c: Check) -> None:
    """Among ten members who cannot copy themselves, the drift has a bias of known size."""
    counts, trials = np.array([5, 3, 2]), 200_000
    shares, sample = counts / N, coin_samples(c.rng, QUALITY)
    imitators = imitation.revise(c.rng, copies(counts, trials), sample, exclude_self=True).T
    voters = voter.revise_frozen(c.rng, np.repeat(np.arange(3), counts), sample, trials).T

    c.mean("imitation drift", imitators, taylor(shares, QUALITY) * N / (N - 1))
    c.mean("voter drift", voters, frozen_voter_drift(counts))
    with c.control("infinite imitating population"):
        c.mean("imitation drift", imitators, taylor(shares, QUALITY))
    with c.control("infinite voting population"):
        c.mean("voter drift", voters, maynard_smith(shares, QUALITY))


def loses_first_type(rng: Generator, revise: Protocol, counts: Array, sample: Sampler) -> Array:
    """Revise each population until it is unanimous, and say whether the first type died out."""
    lost = []
    while counts.size:
        counts = counts + revise(rng, counts, sample)
        unanimous = counts.max(axis=0) >= N
        lost.append(counts[0, unanimous] == 0)
        counts = counts.compress(~unanimous, axis=1)
    return np.concatenate(lost)


def regains_first_type(rng: Generator, revise: Protocol) -> Array:
    """Whether a far better type, absent at first, shows up in 200 revisions of each population."""
    counts, sample = copies([0.0, N], 1000), coin_samples(rng, np.array([0.9, 0.1]))
    appeared = np.zeros(1000)
    for _ in range(200):
        counts += revise(rng, counts, sample)
        appeared[counts[0] > 0] = 1
    return appeared


def imitate_or_explore(rng: Generator, counts: Array, sample: Sampler) -> Array:
    """Imitation, except that one reviser in a hundred takes a type at random."""
    n = counts.shape[1]
    exploring = unit(draw(rng, np.ones((2, n))), 2) - unit(draw(rng, counts), 2)
    return np.where(rng.random(n) < 0.01, exploring, imitation.revise(rng, counts, sample))


def permanent_loss(c: Check) -> None:
    """Ten members lose the better option as often as gambler's ruin predicts, and for good."""
    quality, better = np.array([0.6, 0.4]), 2
    counts, sample = copies([better, N - better], 20_000), coin_samples(c.rng, quality)
    odds = quality[1] / quality[0]
    ruin = 1 - (1 - odds**better) / (1 - odds**N)

    c.mean("lost by imitators", loses_first_type(c.rng, imitation.revise, counts, sample), ruin)
    c.mean("lost by voters", loses_first_type(c.rng, voter.revise, counts, sample), ruin)
    with c.control("unweighted copying"):
        lost = loses_first_type(c.rng, voter.revise, counts[:, :2000], perfect_samples)
        c.mean("lost by voters", lost, ruin)

    c.close("share that regain it", regains_first_type(c.rng, imitation.revise).mean(), 0)
    with c.control("revisers who explore"):
        c.close("share that regain it", regains_first_type(c.rng, imitate_or_explore).mean(), 0)
