"""A deep Boltzmann machine as the start of a network that is then refined on labels.

The network has the machine's two layers. Its first reads the pixels, and also the machine's own
mean-field values of the second layer, which stay as they are.
"""

import math
from typing import ClassVar

import numpy as np

from stretchnet.backends.current import to_device, to_host
from stretchnet.checkpoint import Checkpoint
from stretchnet.common import Array, Arrays
from stretchnet.costs import FLOPS, Cost, Pass, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import Draw, Learning
from stretchnet.extractors.unstretched import Unstretched
from stretchnet.filters.dbm import Dbm
from stretchnet.filters.dbm_training import LONGER_CHAINS_EVERY, machine_of, train_dbm

BATCH = 500


class BoltzmannLearning(Learning):
    """The machine's parameters, and the network's layers as `sigmoid0` and `sigmoid1`."""

    file: ClassVar[str] = "weights"

    filters: Dbm

    def learn_in_draw(self, draw: Draw, checkpoint: Checkpoint) -> Arrays:
        split = draw.split
        pixels = draw.images.rows(split.seen)
        labels = split.train_labels[~split.held_out]
        machine = train_dbm(pixels, labels, self.filters, draw.position, checkpoint)
        return machine | {
            "sigmoid0": np.vstack([machine["lower"], machine["upper"].T, machine["first_bias"]]),
            "sigmoid1": np.vstack([machine["upper"], machine["second_bias"]]),
        }

    def cost(self, sizes: Sizes) -> Cost:
        dbm = self.filters
        first, second = self.filters.pretraining_epochs
        lower = sizes.pixels * dbm.units
        upper = dbm.units * dbm.later_units[0]
        chain = 1 + second / LONGER_CHAINS_EVERY / 2
        joint = 2 * dbm.mean_field_steps * upper + (2 * dbm.gibbs_steps + 3) * (lower + upper)
        products = 5 * first * lower + second * (lower + (3 + 2 * chain) * upper)
        seconds = 2 * sizes.train * (products + dbm.epochs * joint) / FLOPS
        weights = 4 * (lower + upper)
        return Cost(seconds, 8 * sizes.train * sizes.pixels + 8 * weights, 3 * weights, threads=2)


class MeanField(Unstretched):
    """It gives a refinement each image's pixels, and the machine's second layer for them."""

    filters: Dbm

    @property
    def learning(self) -> Learning:
        return BoltzmannLearning(filters=self.filters)

    @property
    def pretrained_units(self) -> tuple[int, ...]:
        return self.filters.units, *self.filters.later_units

    def refined_inputs(self, images: ImageStore, needed: Array, learned: Arrays) -> ImageStore:
        machine = machine_of(learned)
        width = math.prod(images.shape) + self.filters.later_units[0]
        inputs = np.zeros((needed.max() + 1, 1, 1, width), np.float32)  # Unused pages are free.
        for start in range(0, len(needed), BATCH):
            rows = needed[start : start + BATCH]
            pixels = images.rows(rows)
            units = machine.mean_field(to_device(pixels), None, self.filters.mean_field_steps)
            inputs[rows, 0, 0] = np.hstack([pixels, to_host(units.second)])
        return ImageStore(inputs)

    def pass_cost(self, sizes: Sizes) -> Pass:
        width = sizes.pixels + self.filters.later_units[0]
        return Pass(1e-4, 2 * sizes.images * width, width)
