"""Cross learners and the replicator dynamic, over one step and over a finite time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from checks.models import biological, ode, stimulus
from checks.models.arrays import Array, copies, unit
from checks.models.cross import cross
from checks.models.games import Games, Rule, earnings, expected_change, play, random_games
from checks.models.pennies import (
    START,
    at_start,
    maynard_smith_field,
    pennies,
    position,
    taylor_field,
)
from checks.models.replicator import taylor
from record import Check

TIME = 5


def breeding(g: Games) -> Array:
    return biological.generation(g.p, g.q, g.payoffs, g.step) - g.p


def breeding_with_infant_deaths(g: Games) -> Array:
    born = biological.births(g.p, g.q, g.payoffs, g.step)
    total: Array = 1 + born.sum(axis=0)
    return (g.p + born) / total - g.p


def learning(rule: Rule, g: Games) -> Array:
    return expected_change(rule, g.p, g.q, g.step * g.payoffs)


def add_and_renormalise(p: Array, played: Array, reward: Array) -> Array:
    return (p + reward * played) / (1 + reward) - p


def one_step(c: Check) -> None:
    """One generation, and a Cross learner's expected step, both equal the replicator step."""
    games = list(random_games(c.rng, 0.05, 0.95))

    def in_every_game(change: Callable[[Games], Array]) -> Array:
        return np.concatenate([change(g) for g in games])

    predicted = in_every_game(lambda g: g.step * taylor(g.p, earnings(g.payoffs, g.q)))
    exact = partial(c.close, expected=predicted, rtol=0, atol=1e-12)
    exact("population's step", in_every_game(breeding))
    exact("learner's mean step", in_every_game(partial(learning, cross)))
    with c.control("newborns die too"):
        exact("population's step", in_every_game(breeding_with_infant_deaths))
    with c.control("adding the reward and renormalising"):
        exact("learner's mean step", in_every_game(partial(learning, add_and_renormalise)))


def population_limit(c: Check) -> None:
    """Halving the biological model's step halves its distance from the Taylor solution."""
    ends = [
        position(biological.evolve(at_start(), pennies(), step, round(TIME / step)))
        for step in (0.04, 0.02, 0.01)
    ]

    def converges_to(field: ode.Field) -> None:
        limit = ode.solve(field, START, TIME)[-1]
        errors = ode.rms_errors(ends, limit)
        c.close("end point at the smallest step", ends[-1][:, 0], limit, atol=0.001)
        c.close("ratios of successive errors", errors[:-1] / errors[1:], 2, atol=0.1)

    converges_to(taylor_field)
    with c.control("Maynard-Smith dynamic"):
        converges_to(maynard_smith_field)


def learner_limit(c: Check) -> None:
    """As learning slows, single paths of Cross learners close in on the Taylor solution."""
    ends = [
        position(play(c.rng, cross, at_start(2000), pennies(), step, round(TIME / step)))
        for step in ode.QUARTERED_STEPS
    ]
    # Distances are taken path by path. A correct mean would not show convergence in probability.
    errors = ode.rms_errors(ends, ode.solve(taylor_field, START, TIME)[-1])
    c.measure("RMS errors", errors)
    c.close("order of convergence", ode.orders(errors), ode.NOISE_ORDER, atol=ode.ORDER_TOLERANCE)
    with c.control("Maynard-Smith dynamic"):
        wrong = ode.rms_errors(ends, ode.solve(maynard_smith_field, START, TIME)[-1])
        c.close(
            "order of convergence", ode.orders(wrong), ode.NOISE_ORDER, atol=ode.ORDER_TOLERANCE
        )


def stimulus_sampling(c: Check) -> None:
    """Relabelling stimuli at random gives Cross's update, with binomial noise around it."""
    counts, payoff, n = np.array([500, 300, 200]), 0.4, 4000
    labels, shares = np.repeat(np.arange(3), counts), counts / counts.sum()
    played, new_share = stimulus.trials(c.rng, labels, payoff, n)

    p = copies(shares, n)
    predicted = (p + cross(p, unit(played, 3), np.array(payoff)))[played, np.arange(n)]
    variance = payoff * (1 - payoff) * (1 - shares[played]) / len(labels)
    residual = new_share - predicted
    c.mean("share beyond Cross's update", residual, 0)
    c.close("variance over binomial variance", (residual**2).sum() / variance.sum(), 1, atol=0.15)
    with c.control("the whole payoff taken from other labels"):
        c.mean("share beyond that update", new_share - (shares[played] + payoff), 0)
