"""One iteration's random weights (Definition 3.1 and Algorithm 2)."""

import numpy as np

from stretchnet.common import Array
from stretchnet.network.stages import Filters, Network, Weights
from stretchnet.seeds import stream


def stretch(basis: Array, count: int, rng: np.random.Generator) -> Array:
    """A W / sqrt(L) for A (D, M), a standard normal W (M, L) and L = `count`."""
    return basis @ rng.standard_normal((basis.shape[1], count), np.float32) / count**0.5


def connection_table(inputs: int, outputs: int, fan_in: int, rng: np.random.Generator) -> Array:
    """A boolean (inputs, outputs) table in which each output reads `fan_in` distinct inputs."""
    return rng.permuted(np.tile(np.arange(inputs)[:, None] < fan_in, outputs), axis=0)


def draw_weights(basis: Array, network: Network, seed: int, draw: int, iteration: int) -> Weights:
    """A filter bank for each stage: A stretched for the first, the identity for the others."""
    banks: list[Array] = []
    for layer, stage in enumerate(network):
        rng = stream("weights", seed, draw, iteration, layer)
        if layer == 0:
            weights = stretch(basis, stage.maps, rng)
        else:
            shape = (stage.size**2 * network[layer - 1].maps, stage.maps)
            weights = rng.standard_normal(shape, np.float32) / stage.maps**0.5
        bank = weights.reshape(stage.size, stage.size, -1, stage.maps)
        if stage.fan_in is not None:
            bank *= connection_table(bank.shape[2], stage.maps, stage.fan_in, rng)
        banks.append(bank)
    return [Filters.of(bank) for bank in banks]
