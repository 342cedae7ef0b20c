"""One iteration's random weights (Definition 3.1 and Algorithm 2)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, Arrays
from stretchnet.network.stages import Filters, Network, Stage, Weights
from stretchnet.seeds import Position, stream


def _zero_mean(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    weights = rng.standard_normal(shape, np.float32)
    return weights - weights.mean((0, 1))


# Weights of the later stages, each with a mean square of 1. The paper's are normal.
DISTRIBUTIONS: dict[str, Callable[[np.random.Generator, tuple[int, ...]], Array]] = {
    "normal": lambda rng, shape: rng.standard_normal(shape, np.float32),
    "zero_mean": _zero_mean,
    "uniform": lambda rng, shape: 3**0.5 * (2 * rng.random(shape, np.float32) - 1),
    "positive": lambda rng, shape: 3**0.5 * rng.random(shape, np.float32),
}


class Basis(NamedTuple):
    """The learned matrix A that is stretched, with any biases of its units."""

    matrix: Array  # A, of D inputs by M units.
    offset: Array | None = None  # The units' biases, if they are kept.

    def arrays(self) -> Arrays:
        """Return the arrays that it has, by name."""
        return {name: part for name, part in self._asdict().items() if part is not None}


def stretch(basis: Basis, count: int, rng: np.random.Generator) -> Basis:
    """Return A W / sqrt(L) for a standard normal (M, L) W. L is `count`, and biases mix too."""
    mixing = rng.standard_normal((basis.matrix.shape[1], count), np.float32)
    return Basis(*(part @ mixing / count**0.5 for part in basis if part is not None))


def connection_table(inputs: int, outputs: int, fan_in: int, rng: np.random.Generator) -> Array:
    """Draw a boolean (inputs, outputs) table, in which each output reads `fan_in` inputs."""
    return rng.permuted(np.tile(np.arange(inputs)[:, None] < fan_in, outputs), axis=0)


def _connected(matrix: Array, stage: Stage, rng: np.random.Generator) -> Array:
    bank = matrix.reshape(stage.size, stage.size, -1, stage.maps)
    if stage.fan_in is None:
        return bank
    return bank * connection_table(bank.shape[2], stage.maps, stage.fan_in, rng)


def stretched_weights(
    basis: Basis,
    network: Network,
    position: Position,
    later: str = "normal",
    stretched: bool = True,
) -> Weights:
    """Draw one iteration's filters: A stretched for the first stage, then random ones.

    If not `stretched`, W is the identity, and the later stages are the same.
    """
    rng = stream("weights", *position, 0)
    matrix, offset = stretch(basis, network[0].maps, rng) if stretched else basis
    weights = [Filters.of(_connected(matrix, network[0], rng), offset)]
    for layer, stage in enumerate(network[1:], 1):
        rng = stream("weights", *position, layer)
        shape = stage.size, stage.size, network[layer - 1].maps, stage.maps
        matrix = DISTRIBUTIONS[later](rng, shape) / stage.maps**0.5
        weights.append(Filters.of(_connected(matrix, stage, rng)))
    return weights
