"""Two models that the reading notes mention but do not define. The definitions are our own."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np
from numpy.polynomial import Polynomial

from checks.models import aspiration, ode, q_learning
from checks.models.arrays import Array
from checks.models.cross import cross
from checks.models.games import Pair, play_round
from checks.models.pennies import STAKE, START, at_start, pennies, position
from checks.models.population import coin_samples
from checks.models.q_learning import TEMPERATURE
from record import Check


def rest_point(first: float, second: float) -> list[float]:
    """The (p, a) at which the mean motion stops, for actions that pay 1 with these chances."""
    p = Polynomial([0, 1])
    a = p * first + (1 - p) * second
    rewarded = p * (1 - p) * (1 - a) * (first - second)
    punished = a * ((1 - p) ** 2 * (1 - second) - p**2 * (1 - first))
    roots = (rewarded + punished).roots().astype(complex)
    (root,) = (r.real for r in roots if r.imag == 0 and 0 < r.real < 1)
    return [root, first * root + second * (1 - root)]


def moving_aspiration(c: Check) -> None:
    """Illustrative: a moving aspiration keeps choice mixed if payoffs are risky, not if certain."""
    worth, step, rounds = np.array([0.8, 0.5]), 0.02, 3000
    risky, predicted = coin_samples(c.rng, worth), rest_point(*worth)

    # The rest point is exact only as the step vanishes, so this is a tolerance and not c.mean.
    ends = aspiration.learn(c.rng, risky, 1000, rounds, step, aspiration_step=step)
    c.close("mean choice and aspiration", ends.mean(axis=1), predicted, atol=0.01)

    certain = aspiration.learn(c.rng, lambda j: worth[j], 50, rounds, step, aspiration_step=step)
    c.measure("mean choice with certain payoffs", certain[0].mean())
    c.that("certain payoffs take the choice above 0.9", certain[0].mean() > 0.9)
    with c.control("aspiration frozen at zero"):
        frozen = aspiration.learn(c.rng, risky, 50, 500, step, aspiration_step=0)
        c.close("mean choice", frozen[0].mean(), predicted[0], atol=0.01)


def q_learning_field(state: Array) -> Array:
    p, q = state
    lead = STAKE * np.array([2 * q - 1, 1 - 2 * p])
    velocity: Array = state * (1 - state) * (lead / TEMPERATURE - np.log(state / (1 - state)))
    return velocity


def least_probability(history: Iterable[Pair]) -> float:
    return float(np.min(list(history)))


def exploration(c: Check) -> None:
    """Illustrative: Q-learners follow a replicator equation with a term that keeps them mixing."""
    game = pennies()

    def mean_at_time_one(pairs: int, *, played_only: bool) -> Array:
        *_, last = q_learning.history(
            c.rng, at_start(pairs), game, 0.002, 500, played_only=played_only
        )
        means: Array = position(last).mean(axis=1)
        return means

    predicted = ode.solve(q_learning_field, START, time=1)[-1]
    c.close("mean (p, q)", mean_at_time_one(1000, played_only=False), predicted, atol=0.005)
    with c.control("only the played action's value learns"):
        c.close("mean (p, q)", mean_at_time_one(200, played_only=True), predicted, atol=0.005)

    floor = 1 / (1 + np.exp(STAKE / TEMPERATURE))
    least = [
        least_probability(
            q_learning.history(c.rng, at_start(20), game, 0.5, 2000, played_only=only)
        )
        for only in (False, True)
    ]
    c.measure("floor on probabilities", floor)
    c.measure("least probability in each variant", least)
    c.close("depth below the floor", max(floor - min(least), 0), 0)
    with c.control("Cross learners"):
        history = accumulate(
            range(200),
            lambda pair, _: play_round(c.rng, cross, pair, game, 0.5),
            initial=at_start(20),
        )
        c.close("depth below the floor", max(floor - least_probability(history), 0), 0)
