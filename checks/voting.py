"""The weighted voter, member by member."""

from checks.models import voter
from checks.models.arrays import copies
from checks.models.ode import solve
from checks.models.population import MEMBERS, QUALITY, SHARES, coin_samples, perfect_samples
from checks.models.replicator import maynard_smith, taylor
from record import Check


def voter_drift(c: Check) -> None:
    """From a fixed state, a weighted voter drifts as the Maynard-Smith dynamic predicts."""
    counts = copies(MEMBERS * SHARES, 4000)
    weighted = voter.revise(c.rng, counts, coin_samples(c.rng, QUALITY)).T
    unweighted = voter.revise(c.rng, counts, perfect_samples).T
    predicted = maynard_smith(SHARES, QUALITY)

    c.mean("drift", weighted, predicted)
    c.mean("drift without weights", unweighted, 0)
    with c.control("unweighted voter"):
        c.mean("drift", unweighted, predicted)
    with c.control("Taylor dynamic"):
        c.mean("drift", weighted, taylor(SHARES, QUALITY))


def voter_path(c: Check) -> None:
    """Over one revision per member, a weighted voter follows the Maynard-Smith equation."""
    counts = copies(MEMBERS * SHARES, 200)
    sample = coin_samples(c.rng, QUALITY)
    for _ in range(MEMBERS):
        counts += voter.revise(c.rng, counts, sample)
    change = counts.T / MEMBERS - SHARES

    end = solve(lambda shares: maynard_smith(shares, QUALITY), SHARES, time=1)[-1]
    c.mean("change in shares", change, end - SHARES)
    with c.control("drift fixed at its starting value"):
        c.mean("change in shares", change, maynard_smith(SHARES, QUALITY))
