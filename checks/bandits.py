"""Infinite populations beside single bandit learners."""

from functools import partial

import numpy as np

from checks.models import imitation, voter
from checks.models.arrays import Array, on_simplex
from checks.models.cross import cross, maynard_cross
from checks.models.games import Rule
from checks.models.replicator import maynard_smith, taylor
from record import Check


def bandit_mean(rule: Rule, policy: Array, quality: Array) -> Array:
    """A learner's mean change, summed over every arm and both rewards."""
    mean = np.zeros_like(policy)
    for arm, played in enumerate(np.eye(len(policy))):
        for reward, chance in ((1.0, quality[arm]), (0.0, 1 - quality[arm])):
            mean += policy[arm] * chance * rule(policy, played[:, None], np.array(reward))
    return mean


def expected_updates(c: Check) -> None:
    """Imitation and Cross learning share one mean update, the voter and Maynard-Cross another."""
    # Cases have 2 to 6 types. The types that a case lacks keep a share of zero.
    shares = np.hstack(
        [np.pad(on_simplex(c.rng, k, 200), ((0, 6 - k), (0, 0))) for k in range(2, 7)]
    )
    quality = c.rng.uniform(0.05, 0.95, shares.shape)
    taylor_field, maynard_field = taylor(shares, quality), maynard_smith(shares, quality)
    maynard_rule = partial(maynard_cross, value=np.average(quality, axis=0, weights=shares))

    exact = partial(c.close, rtol=0, atol=1e-12)
    exact("imitation is Taylor", imitation.expected_change(shares, quality), taylor_field)
    exact("Cross is Taylor", bandit_mean(cross, shares, quality), taylor_field)
    exact("voter is Maynard-Smith", voter.expected_change(shares, quality), maynard_field)
    exact(
        "Maynard-Cross is Maynard-Smith", bandit_mean(maynard_rule, shares, quality), maynard_field
    )
    with c.control("all four updates equal"):
        exact("voter is Taylor", voter.expected_change(shares, quality), taylor_field)
