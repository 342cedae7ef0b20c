"""Predictive sparse decomposition: equations 4 and 5 of the 2009 paper.

E = |x - Wz|^2 + sparsity |z|_1 + |z - g tanh(K'x)|^2, for a dictionary W of unit-norm atoms and an
encoder (K, g). Each step infers z for a minibatch, then moves W, K and g down E's gradient. With
`biases`, the encoder is g tanh(K'x + d), and d moves too.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, beside, namespace, to_device, to_host
from stretchnet.common import Array, StretchnetError
from stretchnet.costs import FLOPS, Cost, Sizes
from stretchnet.filters.learner import (
    PatchLearner,
    StageInputs,
    StagewiseLearner,
    patch_source_cost,
)
from stretchnet.filters.stretch import Basis
from stretchnet.network.stages import Filters, Network, shapes
from stretchnet.progress import progress
from stretchnet.settings import Count, Positive

ADAM_DECAYS = (0.9, 0.99)
STEERING = 0.02  # The most that one step changes the logarithm of lambda.
FISTA_STEPS = 200
FISTA_TOLERANCE = 1e-3  # Of the codes' norm, for one step.


class Psd(StagewiseLearner, PatchLearner):
    """Predictive sparse decomposition: the 2009 paper's U. Its first stage can be stretched too."""

    method: Literal["psd"] = "psd"
    sparsity: Positive = 0.1
    """The lambda that weighs the codes' L1 norm."""
    code_size: Positive | None = None
    """If given, lambda starts at `sparsity`, and moves until the codes' mean absolute value is
    this."""
    later_code_size: Positive | None = None
    """The same for the stages after the first, if it differs."""
    energy: Positive = 1 / 16
    """Patches are scaled to this mean squared norm for each unit, so that a sparsity means the
    same at any stage."""
    step_size: Positive = 0.1
    """The first step, as a share of a weight."""
    later_patches: Count = 50_000
    """The number of patches that each stage after the first learns from."""
    minibatch: Count = 100
    """The patches in one step. Each patch is seen once."""
    biases: bool = False
    """Give the encoder a bias before its tanh, as the authors' report on PSD does."""

    def learn_from(self, rows: Array, rng: np.random.Generator) -> Basis:
        mask = np.ones((rows.shape[1], self.units), bool)
        filters, gain, bias = train_psd(lambda count: rng.choice(rows, count), mask, self, rng)
        return Basis(filters * gain, None if bias is None else bias * gain)  # Less its tanh.

    def learn_stage(self, inputs: StageInputs, rng: np.random.Generator) -> Filters:
        settings = self
        if inputs.depth:
            code_size = self.later_code_size or self.code_size
            settings = replace(self, patches=self.later_patches, code_size=code_size)
        filters, gain, bias = train_psd(inputs.patch_source(rng), inputs.mask, settings, rng)
        return inputs.as_filters(filters, gain)._replace(offset=bias)

    def weights_cost(self, sizes: Sizes, stages: Network) -> Cost:
        inputs = patch_source_cost(sizes, stages)
        seconds = 0.0
        chain = shapes(stages, sizes.shape)
        for depth, stage in enumerate(stages):
            each = 2e-5 + 20 * stage.size**2 * chain[depth][2] * stage.maps / FLOPS
            seconds += each * (self.later_patches if depth else self.patches)
        return Cost(inputs.work_seconds + seconds, inputs.working_bytes)


def descend(
    patches: DeviceArray,
    dictionary: DeviceArray,
    predicted: DeviceArray,
    sparsity: float,
    tolerance: float = FISTA_TOLERANCE,
) -> Iterator[DeviceArray]:
    """Yield the (patches, units) codes after each step of FISTA on E, from the `predicted`.

    The encoder's term makes E strongly convex, so a constant momentum converges linearly.
    """
    from scipy.linalg import eigvalsh

    norm = namespace(patches).linalg.norm
    last = dictionary.shape[1] - 1
    curvature = dictionary.T @ dictionary + beside(np.eye(last + 1, dtype=np.float32), dictionary)
    largest = float(
        eigvalsh(to_host(curvature), subset_by_index=[last, last], check_finite=False)[0]
    )
    momentum = (largest**0.5 - 1) / (largest**0.5 + 1)
    target = patches @ dictionary + predicted
    threshold = sparsity / 2 / largest
    codes = ahead = predicted
    for _ in range(FISTA_STEPS):
        moved = ahead - (ahead @ curvature - target) / largest
        shrunk = moved - moved.clip(-threshold, threshold)
        settled = norm(shrunk - ahead) <= tolerance * norm(shrunk)
        ahead = shrunk + momentum * (shrunk - codes)
        codes = shrunk
        yield codes
        if settled:
            break


def infer(
    patches: DeviceArray,
    dictionary: DeviceArray,
    predicted: DeviceArray,
    sparsity: float,
    tolerance: float = FISTA_TOLERANCE,
) -> DeviceArray:
    """Return the (patches, units) codes that minimise E."""
    return deque(descend(patches, dictionary, predicted, sparsity, tolerance), maxlen=1)[0]


@dataclass
class Decomposition:
    """The dictionary W, and the encoder's K, g and any d."""

    dictionary: DeviceArray  # (inputs, units)
    filters: DeviceArray  # (inputs, units)
    gain: DeviceArray
    bias: DeviceArray | None = None

    @property
    def parameters(self) -> list[DeviceArray]:
        """These are the arrays that training moves, in the order of the fields."""
        return [part for part in vars(self).values() if part is not None]

    def gradients(
        self, patches: DeviceArray, sparsity: float
    ) -> tuple[list[DeviceArray], DeviceArray]:
        """Return the gradients of the mean of min E, and the (patches, units) codes of the min."""
        drive = patches @ self.filters
        squashed = namespace(drive).tanh(drive if self.bias is None else drive + self.bias)
        codes = infer(patches, self.dictionary, self.gain * squashed, sparsity)
        residual = codes @ self.dictionary.T - patches
        miss = 2 / len(patches) * (self.gain * squashed - codes)
        d_drive = miss * self.gain * (1 - squashed**2)
        d_dictionary = residual.T @ (2 / len(patches) * codes)
        gradients = [d_dictionary, patches.T @ d_drive, (miss * squashed).sum(axis=0)]
        if self.bias is not None:
            gradients.append(d_drive.sum(axis=0))
        return gradients, codes


class _Adam:
    """Steps whose size does not depend on the gradient's, which differs widely between stages."""

    def __init__(self, parameter: DeviceArray) -> None:
        self.parameter = parameter
        self.count = 0
        self.xp = namespace(parameter)
        self.mean = self.xp.zeros_like(parameter)
        self.square = self.xp.zeros_like(parameter)

    def step(self, gradient: DeviceArray, size: float) -> None:
        self.count += 1
        first, second = ADAM_DECAYS
        self.mean += (1 - first) * (gradient - self.mean)
        self.square += (1 - second) * (gradient**2 - self.square)
        size *= (1 - second**self.count) ** 0.5 / (1 - first**self.count)
        self.parameter -= size * self.mean / (self.xp.sqrt(self.square) + 1e-12)


def train_dictionary(
    sample_patches: Callable[[int], Array],
    mask: Array,
    settings: Psd,
    rng: np.random.Generator,
) -> tuple[Decomposition, float]:
    """Return a model of scaled patches, and the scale.

    Filters are zero outside the boolean (inputs, units) `mask`.
    """
    inputs, units = mask.shape
    energy = float(np.mean(sample_patches(1000) ** 2, dtype=np.float64)) * inputs
    scale = (units * settings.energy / max(energy, 1e-12)) ** 0.5
    # Random atoms in many dimensions would respond too weakly ever to be used, or to learn.
    atoms = np.ascontiguousarray(scale * sample_patches(units).T)
    atoms += (
        0.1
        * (units * settings.energy / inputs) ** 0.5
        * rng.standard_normal(mask.shape, np.float32)
    )
    atoms /= np.linalg.norm(atoms, axis=0)
    psd = Decomposition(*map(to_device, (atoms, 0.5 * atoms * mask, np.ones(units, np.float32))))
    if settings.biases:
        psd.bias = to_device(np.zeros(units, np.float32))
    optimisers = list(map(_Adam, psd.parameters))
    typical = [inputs**-0.5, inputs**-0.5, 0.1, 0.1]  # Of each parameter's entries or changes.

    xp = backend().xp
    steps = max(settings.patches // settings.minibatch, 1)
    mask = to_device(mask)
    used = to_device(np.zeros(units, bool))
    sparsity = settings.sparsity
    for step in progress("PSD steps", range(steps)):
        with np.errstate(over="ignore", invalid="ignore"):
            patches = to_device(scale * sample_patches(settings.minibatch))
            gradients, codes = psd.gradients(patches, sparsity)
            gradients[1] *= mask
            for optimiser, gradient, size in zip(optimisers, gradients, typical, strict=False):
                optimiser.step(gradient, settings.step_size * size * (1 - step / steps))
            psd.dictionary /= xp.linalg.norm(psd.dictionary, axis=0)
        if not xp.isfinite(psd.dictionary).all() or (codes**2).mean() > 1600 * settings.energy:
            raise StretchnetError(
                f"PSD diverged. Lower `step_size` (now {settings.step_size:g}) in its entry "
                "under `filters`."
            )
        if settings.code_size:
            excess = float(abs(codes).mean()) / settings.code_size - 1
            sparsity *= math.exp(STEERING * min(excess, 1))
        if step >= steps // 2:
            used |= codes.any(axis=0)
    unused = units - int(used.sum())
    if unused > units / 2:
        raise StretchnetError(
            f"PSD ended with {unused} of {units} filters at zero. Lower `sparsity` "
            f"(now {settings.sparsity:g}) in its entry under `filters`."
        )
    return Decomposition(*map(to_host, psd.parameters)), scale


def train_psd(
    sample_patches: Callable[[int], Array],
    mask: Array,
    settings: Psd,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array | None]:
    """Return the encoder's (inputs, units) filters for unscaled patches, gains and biases."""
    psd, scale = train_dictionary(sample_patches, mask, settings, rng)
    return scale * psd.filters, psd.gain, psd.bias
