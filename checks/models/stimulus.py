"""Stimulus sampling: a learner is a population of stimuli, each labelled with an action."""

import numpy as np
from numpy.random import Generator

from checks.models.arrays import Array, Choices


def trials(rng: Generator, labels: Choices, payoff: float, n: int) -> tuple[Choices, Array]:
    """The action played and its new share of the labels, in n trials from the same labels.

    One stimulus picks the action. Then each stimulus takes that label, with `payoff` as the chance.
    """
    played = rng.choice(labels, n)
    relabelled = rng.random((len(labels), n)) < payoff
    suggests_played = relabelled | (labels[:, None] == played)
    return played, np.mean(suggests_played, axis=0)
