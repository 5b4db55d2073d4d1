"""Making and drawing from columns of weights."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Choices = NDArray[np.int64]


def copies(vector: ArrayLike, n: int = 1) -> Array:
    """The vector as n identical columns."""
    return np.repeat(np.reshape(vector, (-1, 1)), n, axis=1)


def on_simplex(rng: Generator, options: int, n: int) -> Array:
    """n probability vectors, uniform on the simplex."""
    return rng.dirichlet(np.ones(options), n).T


def draw(rng: Generator, weights: Array) -> Choices:
    """One row number for each column, chosen in proportion to the column's weights."""
    remaining = rng.random(weights.shape[1]) * weights.sum(axis=0)
    chosen = np.zeros(weights.shape[1], dtype=int)
    for row in weights[:-1]:
        remaining -= row
        chosen += remaining >= 0
    return chosen


def unit(chosen: Choices, options: int) -> Array:
    """The unit vector of each chosen option, as columns."""
    return np.eye(options).take(chosen, axis=1)
