"""Learning from payoffs of either sign, and the probability matching that it can give."""

from collections.abc import Callable
from functools import partial

import numpy as np

from checks.models import ode
from checks.models.arrays import Array, copies
from checks.models.games import (
    Games,
    Rule,
    earnings,
    expected_change,
    play,
    play_alone,
    random_games,
)
from checks.models.pennies import START, at_start, pennies, position
from checks.models.punishment import alternatives, one_heir, proportional
from checks.models.replicator import taylor
from record import Check


def reinforcement(p: Array, q: Array, rewards: Array, punishments: Array) -> Array:
    """What reaches each action on average: its own rewards, and others' punishments."""
    others = 1 - np.eye(len(p))
    passed_on = p * earnings(punishments, q) / (others @ p)
    return p * (earnings(rewards, q) + others @ passed_on)


def sigma(p: Array, q: Array, payoffs: Array) -> Array:
    """σ, the chance that each action is the one reinforced."""
    return reinforcement(p, q, np.heaviside(payoffs, 0), np.heaviside(-payoffs, 0))


def limit_field(p: Array, q: Array, payoffs: Array, *, conditional: bool = True) -> Array:
    """Börgers and Sarin's equation, where Ū is the mean size of a payoff *given* reinforcement."""
    chance = sigma(p, q, payoffs)
    benefit = reinforcement(p, q, np.maximum(payoffs, 0), np.maximum(-payoffs, 0))
    if conditional:
        benefit = np.divide(benefit, chance, out=np.zeros_like(p), where=chance > 0)
    mean_size: Array = (p * earnings(np.abs(payoffs), q)).sum(axis=0)
    return p * (benefit - mean_size) + benefit * (chance - p)


def random_heir(p: Array, played: Array, payoff: Array) -> Array:
    return one_heir(p, played, payoff, odds=alternatives(p, played))


def uniform_heir(p: Array, played: Array, payoff: Array) -> Array:
    return one_heir(p, played, payoff, odds=(1 - played) / (len(p) - 1))


def expected_motion(c: Check) -> None:
    """Both ways of passing on a punished action's probability have the stated expected motion."""
    # The rules are undefined at a vertex, so p is kept away from the boundary.
    games = [g._replace(p=0.9 * g.p + 0.1 / len(g.p)) for g in random_games(c.rng, -0.95, 0.95)]
    positive = [g._replace(payoffs=np.abs(g.payoffs)) for g in games]
    equal_sized = [g._replace(payoffs=np.sign(g.payoffs) / 2) for g in games]

    def over(cases: list[Games], formula: Callable[[Array, Array, Array], Array]) -> Array:
        return np.concatenate([formula(g.p, g.q, g.payoffs) for g in cases])

    def motion(cases: list[Games], rule: Rule) -> Array:
        return over(cases, partial(expected_change, rule))

    p, predicted = np.concatenate([g.p for g in games]), over(games, limit_field)
    exact = partial(c.close, rtol=0, atol=1e-12)
    exact("motion, shared in proportion", motion(games, proportional), predicted)
    exact("motion, given to one heir", motion(games, random_heir), predicted)
    exact("σ is p when all payoffs are positive", over(positive, sigma), p)
    matching = (over(equal_sized, sigma) - p) / 2
    exact("motion is (σ − p)/2 for payoffs ±0.5", motion(equal_sized, proportional), matching)
    with c.control("heir drawn uniformly"):
        exact("motion, given to one heir", motion(games, uniform_heir), predicted)
    with c.control("Ū read as an unconditional mean"):
        misread = over(games, partial(limit_field, conditional=False))
        exact("motion, shared in proportion", motion(games, proportional), misread)


def limit_equation(c: Check) -> None:
    """As learning slows, single paths with mixed payoffs close in on the stated equation."""
    payoffs = np.array([[0.6, -0.4], [-0.2, 0.5], [-0.7, 0.1]])
    start, q, time = np.array([0.5, 0.3, 0.2]), np.array([0.6, 0.4]), 5
    learners, opponents = copies(start, 1000), copies(q, 1000)
    ends = [
        play_alone(c.rng, proportional, learners, opponents, payoffs, step, round(time / step))
        for step in ode.QUARTERED_STEPS
    ]
    limit = ode.solve(lambda p: limit_field(p, q, payoffs), start, time)[-1]
    errors = ode.rms_errors(ends, limit)
    c.measure("end point of the equation", limit)
    c.measure("RMS errors", errors)

    converges = partial(c.close, expected=ode.NOISE_ORDER, atol=ode.ORDER_TOLERANCE)
    converges("order of convergence", ode.orders(errors))
    with c.control("plain replicator on the signed payoffs"):
        wrong = ode.solve(lambda p: taylor(p, earnings(payoffs, q)), start, time)[-1]
        converges("order of convergence", ode.orders(ode.rms_errors(ends, wrong)))


def probability_matching(c: Check) -> None:
    """With payoffs ±0.5, learners choose an action as often as it is right, and keep wavering."""
    mu, step = 0.7, 0.1

    def guessers(right: float, wrong: float, n: int) -> Array:
        payoffs = np.array([[right, wrong], [wrong, right]])
        start, nature = copies([0.2, 0.8], n), copies([mu, 1 - mu], n)
        first_action: Array = play_alone(c.rng, proportional, start, nature, payoffs, step, 400)[0]
        return first_action

    p, s = guessers(0.5, -0.5, 4000), step / 2
    c.mean("chance of the likelier action", p, mu)
    c.mean("squared distance from matching", (p - mu) ** 2, s * mu * (1 - mu) / (2 - s))
    with c.control("payoffs of unequal size"):
        c.mean("chance of the likelier action", guessers(0.8, -0.2, 500), mu)


def stable_pennies(c: Check) -> None:
    """With payoffs ±0.5, matching pennies spirals in to its mixed equilibrium."""
    game, step, time = pennies(0.5, -0.5), 0.1, 10

    def from_centre(state: Array) -> Array:
        z: Array = (state[0] - 0.5) + 1j * (state[1] - 0.5)
        return z

    # The two players are two columns of one array, each facing the other.
    payoffs, z0 = np.stack(game, axis=-1), from_centre(np.array(START))
    path = ode.solve(
        lambda both: expected_change(proportional, both, both[:, ::-1], payoffs),
        np.hstack(at_start()),
        time,
    )
    shrinkage = abs(from_centre(path[-1, 0]) / z0)
    c.close("distance left by the mean motion", shrinkage, np.exp(-time / 2), atol=1e-9)

    early = play(c.rng, proportional, at_start(4000), game, step, 40)
    late = play(c.rng, proportional, early, game, step, 360)
    s = step / 2
    z40, spread = z0 * (1 - s - 1j * s) ** 40, s / (4 - 2 * s)
    c.mean("(p, q) after 40 rounds", position(early).T, [0.5 + z40.real, 0.5 + z40.imag])
    c.mean("squared distance after 400", abs(from_centre(position(late))) ** 2, spread)
    with c.control("payoffs 0.8 and 0.2"):
        wrong = play(c.rng, proportional, at_start(500), pennies(), step, 400)
        c.mean("squared distance after 400", abs(from_centre(position(wrong))) ** 2, spread)
