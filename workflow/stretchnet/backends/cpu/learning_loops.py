"""The compiled loops of learning, apart so that only a job which runs them imports Numba."""

import numpy as np
from numba import njit

from stretchnet.backends.cpu.compiling import cached, compiled
from stretchnet.common import Array


@cached
@njit
def noisy_relu(drive: Array, squashed: Array, noise: Array) -> Array:
    """Compute `Backend.noisy_relu` into `squashed`, which holds tanh(drive / 2)."""
    half = np.float32(0.5)
    for i in range(drive.shape[0]):
        for j in range(drive.shape[1]):
            spread = np.sqrt(half + half * squashed[i, j])
            squashed[i, j] = np.maximum(drive[i, j] + noise[i, j] * spread, np.float32(0))
    return squashed


@cached
@njit
def ascend(
    values: Array,
    velocity: Array,
    direction: Array,
    rate: np.float32,
    decay: np.float32,
    momentum: np.float32,
) -> None:
    """Step flat arrays in one pass, where NumPy's six take a sixth of an RBM's epoch."""
    for i in range(len(values)):
        velocity[i] = momentum * velocity[i] + rate * (direction[i] - decay * values[i])
        values[i] += velocity[i]


@compiled
def descend(value: Array, velocity: Array, gradient: Array, factors: Array) -> None:
    """Step flat arrays in one pass, since a classifier can have millions of weights."""
    rate, penalty, momentum = factors
    for i in range(len(value)):
        velocity[i] = momentum * velocity[i] + rate * (gradient[i] + penalty * value[i])
        value[i] -= velocity[i]
