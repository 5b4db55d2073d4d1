"""Imitation of success, member by member."""

from checks.models import imitation
from checks.models.arrays import copies
from checks.models.population import MEMBERS, QUALITY, SHARES, close_samples
from checks.models.replicator import taylor
from record import Check


def imitation_drift(c: Check) -> None:
    """From a fixed state, imitation of success drifts as the Taylor dynamic predicts."""
    counts = copies(MEMBERS * SHARES, 4000)
    sample = close_samples(c.rng, QUALITY)
    predicted = taylor(SHARES, QUALITY)

    c.mean("drift", imitation.revise(c.rng, counts, sample).T, predicted)
    with c.control("copying on one's own sample"):
        reviser, partner = imitation.meet(c.rng, counts)
        changes = imitation.copy(c.rng, reviser, partner, sample(reviser), len(counts))
        c.mean("drift", changes.T, predicted)
