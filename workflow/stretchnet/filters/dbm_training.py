"""Trains a deep Boltzmann machine by the schedule of its authors' program.

Each layer is first pretrained as an RBM, in which h1's drive is doubled to stand in for the layer
that is missing. Then all are trained together.
"""

import logging
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import partial
from operator import call

import numpy as np

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.checkpoint import Checkpoint
from stretchnet.common import Array, Arrays, StretchnetError
from stretchnet.filters.dbm import Dbm
from stretchnet.filters.dbm_machine import DeepMachine, Units, directions, one_of, sampled, sigmoid
from stretchnet.parallel import each
from stretchnet.progress import progress
from stretchnet.seeds import Position, stream

PARAMETERS = tuple(field.name for field in fields(DeepMachine))
PRETRAINING_DECAY = 1e-3  # The penalty on squared weights.
JOINT_DECAY = 2e-4  # The same, once the layers are joined.
SLOW_START = 5  # Epochs of each phase whose momentum is 0.5, and not 0.9.
LONGER_CHAINS_EVERY = 20  # Epochs, in the second layer's pretraining.
SLOWING = 1.000015  # Each joint step divides the rate by this.
SLOWEST = 0.1  # The rate never falls below this share of the first.
# A penalty draws the running mean activity of h1 and h2 towards these.
ACTIVITIES = {"first": 0.2, "second": 0.1}
SPARSITY_COST = 1e-3
ACTIVITY_TRACKING = 0.1
log = logging.getLogger(__name__)


def machine_of(arrays: Arrays) -> DeepMachine:
    """Build a machine on the device from its named `PARAMETERS`."""
    return DeepMachine(*(to_device(arrays[name]) for name in PARAMETERS))


def _first_from_below(machine: DeepMachine, pixels: DeviceArray) -> DeviceArray:
    return sigmoid(2 * (pixels @ machine.lower + machine.first_bias))


@dataclass
class Training:
    """A run of training. Its `state` has the parameters, and all that the next epoch needs."""

    settings: Dbm
    pixels: DeviceArray
    labels: DeviceArray  # One-hot.
    state: dict[str, DeviceArray]

    @property
    def machine(self) -> DeepMachine:
        """This is the machine as it stands, which is valid until the next step."""
        lower, upper, *others = (self.state[name] for name in PARAMETERS)
        return DeepMachine(backend().reusable(lower), backend().reusable(upper), *others)

    def _minibatches(self, rng: np.random.Generator) -> Iterator[tuple[DeviceArray, DeviceArray]]:
        order = to_device(rng.permutation(len(self.pixels)))
        size = self.settings.minibatch
        for start in range(0, len(order), size):
            rows = order[start : start + size]
            yield self.pixels[rows], self.labels[rows]

    def _step(self, uphill: dict[str, DeviceArray], epoch: int, rate: float, decay: float) -> None:
        momentum = 0.5 if epoch <= SLOW_START else 0.9
        for name, direction in uphill.items():
            value = self.state[name]
            key = f"velocity.{name}"
            if key not in self.state:
                self.state[key] = backend().xp.zeros_like(value)
            pull = decay if value.ndim == 2 else 0
            backend().ascend(value, self.state[key], direction, rate, pull, momentum)

    def _come_to_rest(self) -> None:
        self.state = {k: v for k, v in self.state.items() if not k.startswith("velocity.")}

    def lower_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        """Pretrain the pixels and h1 as an RBM, for one epoch."""
        for grey, _ in self._minibatches(rng):
            machine = self.machine
            pixels = sampled(grey, rng)
            first = _first_from_below(machine, pixels)
            fantasy = sampled(machine.pixels_given(sampled(first, rng)), rng)
            model = Units(fantasy, _first_from_below(machine, fantasy), None, None)
            uphill = directions(Units(pixels, first, None, None), model)
            self._step(uphill, epoch, self.settings.pretraining_rate, PRETRAINING_DECAY)

    def upper_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        """Pretrain h1, h2 and the labels for one epoch. Here h1's bias is `bias_from_above`."""
        if epoch == 1:
            self._come_to_rest()
        finished = self.machine
        length = math.ceil(epoch / LONGER_CHAINS_EVERY)
        for grey, labels in self._minibatches(rng):
            machine = self.machine
            first = sampled(_first_from_below(finished, grey), rng)
            data = model = Units(None, first, machine.second_given(first, labels), labels)
            for _ in range(length):
                second = sampled(model.second, rng)
                drive = second @ machine.upper.T + self.state["bias_from_above"]
                first = sampled(sigmoid(2 * drive), rng)
                guesses = one_of(machine.labels_given(second), rng)
                model = Units(None, first, machine.second_given(first, guesses), guesses)
            uphill = directions(data, model)
            uphill["bias_from_above"] = uphill.pop("first_bias")
            self._step(uphill, epoch, self.settings.pretraining_rate / length, PRETRAINING_DECAY)

    def _join_layers(self, rng: np.random.Generator) -> None:
        self._come_to_rest()
        state = self.state
        chains = self.settings.minibatch
        state["first_bias"] += state.pop("bias_from_above")
        state["label_bias"] *= 0
        noise = to_device(rng.integers(2, size=(chains, len(state["lower"]))).astype(np.float32))
        state["chains.first"] = sigmoid(2 * noise @ state["lower"] + state["first_bias"])
        classes = self.labels.shape[1]
        state["chains.labels"] = to_device(np.full((chains, classes), 1 / classes, np.float32))
        for layer, activity in ACTIVITIES.items():
            state[f"activity.{layer}"] = 0 * state[f"{layer}_bias"] + activity

    def _advance_chains(self, machine: DeepMachine, rng: np.random.Generator) -> Units:
        """As in the authors' program, h2's statistics come from one further pass of mean field."""
        first = self.state["chains.first"]
        labels = self.state["chains.labels"]
        for _ in range(self.settings.gibbs_steps):
            pixels, first, second, labels = machine.gibbs_step(first, labels, rng)
        self.state |= {"chains.first": first, "chains.labels": labels}
        second = machine.second_given(first, machine.labels_given(second))
        return Units(pixels, first, second, labels)

    def _sparser(self, data: Units) -> Units:
        """Lowering the activities that a step aims at has the effect of the penalty's gradient."""
        lowered = {}
        for layer, target in ACTIVITIES.items():
            mean = self.state[f"activity.{layer}"]
            chances = getattr(data, layer)
            mean += ACTIVITY_TRACKING * (chances.mean(0) - mean)
            lowered[layer] = chances - SPARSITY_COST * (mean - target)
        return data._replace(**lowered)

    def joint_epoch(self, epoch: int, rng: np.random.Generator) -> None:
        """Train all the layers together for one epoch, by mean field and persistent chains."""
        if epoch == 1:
            self._join_layers(rng)
        settings = self.settings
        before = (epoch - 1) * math.ceil(len(self.pixels) / settings.minibatch)
        for step, (grey, labels) in enumerate(self._minibatches(rng), before + 1):
            machine = self.machine
            pixels = sampled(grey, rng)
            steps = settings.mean_field_steps
            phases: list[Callable[[], Units]] = [
                partial(machine.mean_field, pixels, labels, steps),
                partial(self._advance_chains, machine, rng),
            ]
            data, model = each(call, phases)
            rate = settings.learning_rate * max(SLOWING**-step, SLOWEST)
            self._step(directions(self._sparser(data), model), epoch, rate, JOINT_DECAY)


def _initial(settings: Dbm, inputs: int, classes: int, rng: np.random.Generator) -> Arrays:
    first = settings.units
    (second,) = settings.later_units
    sizes = {"pixel_bias": inputs, "first_bias": first, "bias_from_above": first}
    sizes |= {"second_bias": second, "label_bias": classes}
    return {name: np.zeros(size, np.float32) for name, size in sizes.items()} | {
        "lower": 0.001 * rng.standard_normal((inputs, first), np.float32),
        "upper": 0.01 * rng.standard_normal((first, second), np.float32),
        "label_weights": 0.01 * rng.standard_normal((classes, second), np.float32),
    }


def train_dbm(
    pixels: Array, labels: Array, settings: Dbm, position: Position, checkpoint: Checkpoint
) -> Arrays:
    """Learn the `PARAMETERS` from float32 (images, pixels) of 0 to 1, saving each epoch."""
    if pixels.min() < 0 or pixels.max() > 1:
        raise StretchnetError(
            f"dbm needs inputs from 0 to 1, but these run from {pixels.min():.3g} to "
            f"{pixels.max():.3g}. Take `standardise` and `normalise` out of `preprocess`."
        )
    randomness = partial(stream, "dbm", position.seed, position.draw)
    one_hot = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    start = {"epochs": 0}, _initial(settings, pixels.shape[1], one_hot.shape[1], randomness(0))
    meta, arrays = checkpoint.load() or start
    done = meta["epochs"]
    if done:
        log.info("Resuming after epoch %d.", done)
    state = {name: to_device(array) for name, array in arrays.items()}
    training = Training(settings, to_device(pixels), to_device(one_hot), state)
    first, second = settings.pretraining_epochs
    phases = [
        (training.lower_epoch, 0, first),
        (training.upper_epoch, first, second),
        (training.joint_epoch, first + second, settings.epochs),
    ]
    for phase, (run, before, length) in enumerate(phases, 1):
        # A meter for each, since a later phase's epochs take several times as long.
        label = f"DBM epochs, phase {phase} of {len(phases)}"
        for epoch in progress(label, range(max(done - before, 0) + 1, length + 1)):
            run(epoch, randomness(before + epoch))
            arrays = {name: to_host(array) for name, array in training.state.items()}
            checkpoint.save({"epochs": before + epoch}, arrays)
    return {name: arrays[name] for name in PARAMETERS}
