"""The replicator equations. They are predictions only: no simulated model may import them."""

from checks.models.arrays import Array


def taylor(shares: Array, fitness: Array) -> Array:
    """Each share grows by its fitness's lead over the mean."""
    mean_fitness: Array = (shares * fitness).sum(axis=0)
    return shares * (fitness - mean_fitness)


def maynard_smith(shares: Array, fitness: Array) -> Array:
    """The Taylor field, divided by the mean fitness."""
    mean_fitness: Array = (shares * fitness).sum(axis=0)
    return taylor(shares, fitness) / mean_fitness
