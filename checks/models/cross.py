"""Cross learning: move the action probabilities towards the action just played."""

from checks.models.arrays import Array


def cross(p: Array, played: Array, reward: Array) -> Array:
    """The change in p. The reward is the fraction of the way to go to the unit vector `played`."""
    return reward * (played - p)


def maynard_cross(p: Array, played: Array, reward: Array, value: Array) -> Array:
    """Cross's change, with the reward measured against the policy's value.

    A full step can leave the simplex. It is not clipped, since that would change its mean.
    """
    return cross(p, played, reward / value)
