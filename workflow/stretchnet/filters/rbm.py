"""A restricted Boltzmann machine with noisy rectified or sigmoid hidden units, trained by CD-1."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numba import njit
from scipy.special import expit

from stretchnet.common import Array, StretchnetError
from stretchnet.progress import progress

INITIAL_WEIGHT_SD = 0.01
# Inputs are of order 1, and sound training ends with weights below that.
LARGEST_WEIGHT = 20


@dataclass(frozen=True)
class RbmSettings:
    """As `workflow/schemas/config.yaml` describes them."""

    units: int
    visible: Literal["binary", "gaussian"]
    epochs: int
    learning_rate: float
    momentum: float
    weight_decay: float
    minibatch: int
    hidden: Literal["relu", "sigmoid"] = "relu"
    largest_step: float | None = None


@njit(cache=True)
def _noisy_relu(drive: Array, squashed: Array, noise: Array) -> Array:
    """Overwrites `squashed`, which is tanh(drive / 2)."""
    half = np.float32(0.5)
    for i in range(drive.shape[0]):
        for j in range(drive.shape[1]):
            spread = np.sqrt(half + half * squashed[i, j])
            squashed[i, j] = np.maximum(drive[i, j] + noise[i, j] * spread, np.float32(0))
    return squashed


@dataclass
class Rbm:
    weights: Array  # (visible, hidden)
    visible_bias: Array
    hidden_bias: Array
    binary: bool
    sigmoid: bool = False

    def drive(self, visible: Array) -> Array:
        drive = visible @ self.weights
        drive += self.hidden_bias
        return drive

    def activate(self, drive: Array) -> Array:
        """The hidden units' values without noise."""
        return 0.5 + 0.5 * np.tanh(0.5 * drive) if self.sigmoid else np.maximum(drive, 0)

    def reconstruct(self, hidden: Array) -> Array:
        """The visible units' expected values."""
        drive = hidden @ self.weights.T + self.visible_bias
        return expit(drive) if self.binary else drive

    def contrastive_divergence(self, visible: Array, noise: Array) -> tuple[list[Array], float]:
        """The CD-1 direction for weights and both biases, and the mean squared error.

        A rectified unit with drive x is sampled as max(0, x + noise * sqrt(sigmoid(x))), for
        standard normal `noise`. A sigmoid unit is on where uniform `noise` is below sigmoid(x).
        """
        drive = self.drive(visible)
        hidden = self.activate(drive)
        if self.sigmoid:
            sampled = (noise < hidden).astype(hidden.dtype)
        else:
            sampled = _noisy_relu(drive, np.tanh(0.5 * drive), noise)
        fantasy = self.reconstruct(sampled)
        echo = self.activate(self.drive(fantasy))
        both = np.vstack([hidden, echo])
        both /= len(visible)
        outer = np.vstack([visible, -fantasy]).T @ both
        residual = visible - fantasy
        return [outer, residual.mean(0), (hidden - echo).mean(0)], float(np.mean(residual**2))


def _initial(data: Array, settings: RbmSettings, rng: np.random.Generator) -> Rbm:
    binary, bias = settings.visible == "binary", data.mean(axis=0, dtype=np.float64)
    if binary:
        if data.min() < 0 or data.max() > 1:
            raise StretchnetError(
                "`visible: binary` needs inputs from 0 to 1, but these run from "
                f"{data.min():.3g} to {data.max():.3g}. Use `visible: gaussian`."
            )
        chance = bias.clip(1e-3, 1 - 1e-3)
        bias = np.log(chance / (1 - chance))
    weights = INITIAL_WEIGHT_SD * rng.standard_normal((len(bias), settings.units), np.float32)
    hidden_bias = np.zeros(settings.units, np.float32)
    return Rbm(weights, bias.astype(np.float32), hidden_bias, binary, settings.hidden == "sigmoid")


def _diverged(settings: RbmSettings, epoch: int, symptom: str) -> StretchnetError:
    return StretchnetError(
        f"The RBM diverged in epoch {epoch}: {symptom}. "
        f"Lower `learning_rate` (now {settings.learning_rate:g}) in its entry under `filters`."
    )


@njit(cache=True)
def _step(
    values: Array,
    velocity: Array,
    direction: Array,
    decay: np.float32,
    momentum: np.float32,
    rate: np.float32,
) -> None:
    """In one pass, where NumPy's six take a sixth of the epoch."""
    for i in range(len(values)):
        velocity[i] = momentum * velocity[i] + rate * (direction[i] - decay * values[i])
        values[i] += velocity[i]


def _train_epoch(
    rbm: Rbm, velocities: list[Array], data: Array, settings: RbmSettings, rng: np.random.Generator
) -> float:
    order, total = rng.permutation(len(data)), 0.0
    draw_noise = rng.random if rbm.sigmoid else rng.standard_normal
    for start in range(0, len(data), settings.minibatch):
        visible = data[order[start : start + settings.minibatch]]
        noise = draw_noise((len(visible), settings.units), np.float32)
        directions, error = rbm.contrastive_divergence(visible, noise)
        if not np.isfinite(error):
            return error
        rate, decays = settings.learning_rate, [settings.weight_decay, 0, 0]
        if settings.largest_step:
            whole = directions[0] - settings.weight_decay * rbm.weights, *directions[1:]
            length = sum(float(np.vdot(direction, direction)) for direction in whole) ** 0.5
            rate = min(rate, settings.largest_step / max(length, 1e-30))
        parameters = (rbm.weights, rbm.visible_bias, rbm.hidden_bias)
        for *arrays, decay in zip(parameters, velocities, directions, decays, strict=True):
            factors = np.array([decay, settings.momentum, rate], np.float32)
            _step(*(array.reshape(-1) for array in arrays), *factors)
        total += error * len(visible)
    return total / len(data)


def train_rbm(
    data: Array, settings: RbmSettings, rng: np.random.Generator
) -> tuple[Rbm, list[float]]:
    """Train on float32 rows. Returns the machine and each epoch's reconstruction error."""
    rbm = _initial(data, settings, rng)
    velocities = [np.zeros_like(p) for p in (rbm.weights, rbm.visible_bias, rbm.hidden_bias)]
    errors = []
    for epoch in progress("RBM epochs", range(1, settings.epochs + 1)):
        with np.errstate(over="ignore", invalid="ignore"):
            errors.append(_train_epoch(rbm, velocities, data, settings, rng))
        largest = np.abs(rbm.weights).max()
        if not np.isfinite(errors[-1] + largest):
            raise _diverged(settings, epoch, "its values overflowed")
        if largest > LARGEST_WEIGHT:
            raise _diverged(settings, epoch, f"a weight reached {largest:.3g}")
        if errors[-1] > 2 * errors[0] + 0.01:
            raise _diverged(settings, epoch, "its reconstruction error doubled")
    return rbm, errors
