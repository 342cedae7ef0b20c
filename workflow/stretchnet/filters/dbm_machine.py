"""A deep Boltzmann machine with two hidden layers, after Salakhutdinov and Hinton (2009).

Its units are binary pixels v, binary layers h1 and h2, and a one-hot label y. A state's
log-probability is v'W1 h1 + h1'W2 h2 + y'U h2, plus each unit's bias, plus a constant.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, to_device


class Units(NamedTuple):
    """States or probabilities, with a row for each case."""

    pixels: DeviceArray
    first: DeviceArray
    second: DeviceArray
    labels: DeviceArray


def sigmoid(drive: DeviceArray) -> DeviceArray:
    """Compute the sigmoid by way of tanh, which NumPy does several times as fast."""
    return 0.5 + 0.5 * backend().xp.tanh(0.5 * drive)


def sampled(chances: DeviceArray, rng: np.random.Generator) -> DeviceArray:
    """Draw 1 with each of the `chances`, and otherwise 0."""
    noise = to_device(rng.random(tuple(chances.shape), np.float32))
    return to_device(noise < chances, chances.dtype)


def one_of(chances: DeviceArray, rng: np.random.Generator) -> DeviceArray:
    """Draw a one-hot sample from each row of (cases, classes) probabilities."""
    noise = to_device(rng.random((len(chances), 1), np.float32))
    passed = to_device(chances.cumsum(1) > noise, chances.dtype)
    passed[:, -1] = 1  # Rounding may leave the sum short of 1.
    return backend().xp.hstack([passed[:, :1], passed[:, 1:] - passed[:, :-1]])


@dataclass
class DeepMachine:
    """The machine's parameters. Its methods take and return (cases, units) arrays."""

    lower: DeviceArray  # W1
    upper: DeviceArray  # W2
    label_weights: DeviceArray  # U
    pixel_bias: DeviceArray
    first_bias: DeviceArray
    second_bias: DeviceArray
    label_bias: DeviceArray

    def pixels_given(self, first: DeviceArray) -> DeviceArray:
        """Return the pixels' probabilities, given h1."""
        return sigmoid(first @ self.lower.T + self.pixel_bias)

    def second_given(self, first: DeviceArray, labels: DeviceArray | None) -> DeviceArray:
        """Return h2's probabilities, given h1 and any labels."""
        drive = first @ self.upper + self.second_bias
        return sigmoid(drive if labels is None else drive + labels @ self.label_weights)

    def labels_given(self, second: DeviceArray) -> DeviceArray:
        """Return the labels' probabilities, given h2."""
        xp = backend().xp
        drive = second @ self.label_weights.T + self.label_bias
        odds = xp.exp((drive - xp.amax(drive, 1)[:, None]).clip(-60, 0))
        return odds / odds.sum(1)[:, None]

    def mean_field(self, pixels: DeviceArray, labels: DeviceArray | None, steps: int) -> Units:
        """Infer the hidden layers' probabilities as if independent. `labels` may be unknown.

        The first pass doubles the drive from below, to stand in for that from above.
        """
        below = pixels @ self.lower
        first = sigmoid(2 * below + self.first_bias)
        second = self.second_given(first, labels)
        below += self.first_bias
        for _ in range(steps):
            first = sigmoid(below + second @ self.upper.T)
            second = self.second_given(first, labels)
        return Units(pixels, first, second, labels)

    def gibbs_step(
        self, first: DeviceArray, labels: DeviceArray, rng: np.random.Generator
    ) -> Units:
        """Advance h1's probabilities and a label by one step, with samples of v and h2."""
        states = sampled(first, rng)
        second = sampled(self.second_given(states, labels), rng)
        pixels = sampled(self.pixels_given(states), rng)
        first = sigmoid(pixels @ self.lower + second @ self.upper.T + self.first_bias)
        return Units(pixels, first, second, one_of(self.labels_given(second), rng))


def directions(data: Units, model: Units) -> dict[str, DeviceArray]:
    """Return the log-likelihood's gradient: the data's statistics less the model's.

    Only what both have is given, since pretraining leaves some units out as None.
    """
    xp = backend().xp
    result = {}
    for name, left, right in (
        ("lower", "pixels", "first"),
        ("upper", "first", "second"),
        ("label_weights", "labels", "second"),
    ):
        seen = getattr(data, left)
        imagined = getattr(model, left)
        if seen is not None and getattr(data, right) is not None:
            signed = xp.vstack([seen / len(seen), imagined / -len(imagined)])
            result[name] = signed.T @ xp.vstack([getattr(data, right), getattr(model, right)])
    biases = "pixel_bias", "first_bias", "second_bias", "label_bias"
    for name, seen, imagined in zip(biases, data, model, strict=True):
        if seen is not None:
            result[name] = seen.mean(0) - imagined.mean(0)
    return result
