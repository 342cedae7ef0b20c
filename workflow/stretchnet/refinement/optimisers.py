"""The two ways to turn a minibatch's gradients into a step. Both work in place, on the device."""

from collections.abc import Iterable
from dataclasses import dataclass

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, to_device
from stretchnet.common import Array
from stretchnet.refinement.schedule import Refinement
from stretchnet.refinement.trainable import Parameters

BIAS_SHARE = 0.01  # Of the classifier's step.


@dataclass
class Momentum:
    """Stochastic gradient descent with momentum, and a limit on the filters' steps."""

    settings: Refinement
    velocity: Parameters  # It outlasts an epoch. A parameter's is added at its first step.

    def _norm(self, arrays: Parameters, name: str) -> DeviceArray:
        """Return an array's norm. With `joint_step`, a bank and its biases count as one array."""
        xp = backend().xp
        bank, biases = name.replace("offset", "bank"), name.replace("bank", "offset")
        if self.settings.joint_step and bank.startswith("bank") and biases in arrays:
            return xp.hypot(xp.linalg.norm(arrays[bank]), xp.linalg.norm(arrays[biases]))
        return xp.linalg.norm(arrays[name])

    def _filter_rates(self, values: Parameters, gradients: Parameters) -> dict[str, DeviceArray]:
        """With momentum, steps of these lengths add up to at most `largest_step` of the norm."""
        xp = backend().xp
        settings = self.settings
        names = [name for name in gradients if not name.startswith(("bias", "dense"))]
        if not names:
            return {}
        norms = xp.stack([self._norm(of, name) for of in (values, gradients) for name in names])
        sizes, slopes = to_device(norms, xp.float64).reshape(2, -1)
        share = settings.largest_step * (1 - settings.momentum)
        rates = (share * sizes / slopes.clip(1e-30)).clip(None, settings.learning_rate)
        return dict(zip(names, rates, strict=True))

    def _classifier_rate(self, name: str, value: Array) -> float:
        if name.startswith("bias"):
            return BIAS_SHARE * self.settings.classifier_rate
        # The first layer's input has a squared norm of 1. A later one's is up to its length.
        return self.settings.classifier_rate / (1 if name == "dense0" else len(value))

    def step(self, values: Parameters, gradients: Parameters, pace: float, penalty: float) -> None:
        """Move the values down a minibatch's mean gradients, at `pace` times the usual rates."""
        rates = self._filter_rates(values, gradients)
        for name, gradient in gradients.items():
            value = values[name]
            if name not in self.velocity:
                self.velocity[name] = backend().xp.zeros_like(value)
            velocity = self.velocity[name]
            rate = pace * (rates[name] if name in rates else self._classifier_rate(name, value))
            pull = penalty * name.startswith("dense")
            backend().descend(value, velocity, gradient, rate, pull, self.settings.momentum)


def gauss_newton_diagonal(samples: Iterable[tuple[int, Parameters]]) -> Parameters:
    """Estimate the diagonal of the Gauss-Newton matrix of one image's cross-entropy.

    Each sample is a minibatch's size and mean gradients, for labels that were drawn from the
    model's own probabilities. An image's gradient then has a mean of zero, and that matrix is its
    covariance. So the square of a minibatch's sum is, on average, the sum of its images' diagonals.
    """
    squares: Parameters = {}
    images = 0
    for count, gradients in samples:
        images += count
        for name, gradient in gradients.items():
            squares[name] = squares.get(name, 0) + (count * gradient) ** 2
    return {name: square / images for name, square in squares.items()}


class Marquardt:
    """Stochastic diagonal Levenberg-Marquardt (LeCun, Bottou, Bengio and Haffner, 1998).

    Each weight has its own rate for each image, `learning_rate` / (curvature + `damping`).
    """

    def __init__(self, settings: Refinement, curvatures: Parameters) -> None:
        rate = settings.minibatch * settings.learning_rate  # The images' steps add up.
        self.rates = {name: rate / (h + settings.damping) for name, h in curvatures.items()}

    def step(self, values: Parameters, gradients: Parameters, pace: float, penalty: float) -> None:
        """Step as `Momentum.step` does, but with no penalty. It overwrites the gradients."""
        for name, gradient in gradients.items():
            gradient *= self.rates[name]
            gradient *= pace
            values[name] -= gradient
