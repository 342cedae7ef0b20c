"""What the commands and the estimators compute, as entries of the configuration's tables."""

from typing import NamedTuple

from stretchnet.common import BadValueError, Json
from stretchnet.data.preprocess import Preprocessing
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import build_network, smallest_input

ITERATIONS = 3
C_GRID = [1.0, 10.0, 100.0]
CLASSIFIERS = ("ridge", "svm")
LARGEST_SIZE = 512
# A sixth of the paper preset's training, which is plenty for 64 filters that are then mixed.
RBM: Json = {
    **{"method": "rbm", "units": 64, "visible": "gaussian", "patches": 30_000, "epochs": 5},
    **{"learning_rate": 0.005, "momentum": 0.9, "weight_decay": 1e-4, "minibatch": 100},
    "largest_step": 0.03,
}
BEYOND = "beyond"
# Our own recipe, as the paper preset has it.
CODED: list[Json] = [
    {"maps": 32, "size": 4, "cells": 32, "rank": 32, "floor": 0.3},
    {"maps": 512, "size": 3, "cells": 5, "threshold": 0.1},
]
KMEANS: Json = {
    **{"method": "kmeans", "patches": 20_000, "rounds": 5},
    **{"whiten": True, "power": 0.5, "standardise": True},
}
CHROMA = 0.3
CODED_SIZES = 28, 160  # Images are scaled only if they are outside the sizes that it was tried on.
SMALLEST_CODED = 8


class _Design(NamedTuple):
    suits: float  # Images whose longer side is up to this.
    size: int  # What that side is scaled to.
    stages: list[Json]


def _stages(maps: int, size: int, first: tuple[int, int], second: tuple[int, int]) -> list[Json]:
    """`first` and `second` are each pool's size and stride.

    The first stage keeps the positive part, as abs would confuse opposite colours.
    """
    later = {"maps": 4 * maps, "fan_in": min(30, maps // 2), "rectifier": "abs"}
    return [
        {"size": size, "pool_size": pool, "pool_stride": stride, **own}
        for (pool, stride), own in ((first, {"maps": maps}), (second, later))
    ]


# Each ends in maps of 4x4. `medium` has the sizes of the 2014 paper's network for STL-10.
NETWORKS = {
    "tiny": _Design(44, 32, _stages(32, 5, (4, 2), (3, 2))),
    "small": _Design(75, 56, _stages(64, 5, (4, 2), (5, 4))),
    "medium": _Design(112, 96, _stages(64, 9, (8, 3), (5, 4))),
    "large": _Design(float("inf"), 128, _stages(64, 7, (9, 5), (7, 3))),
}
CHOICES = (BEYOND, "auto", *NETWORKS)


class Recipe(NamedTuple):
    name: str
    steps: Preprocessing
    stages: list[Json]
    filters: Json


def _checked(size: int, smallest: int, network: str) -> int:
    if not smallest <= size <= LARGEST_SIZE:
        raise BadValueError(
            f"The {network} network takes from {smallest} to {LARGEST_SIZE} pixels, not {size}."
        )
    return size


def choose_recipe(network: str, size: int | None, side: int, colour: bool) -> Recipe:
    """`side` is the images' typical longer side, and `size` what the user wants it scaled to."""
    if network == BEYOND:
        low, high = CODED_SIZES
        size = _checked(size or min(max(side, low), high), SMALLEST_CODED, network)
        filters = KMEANS | {"chroma": CHROMA} if colour else KMEANS
        return Recipe(network, Preprocessing(size, True, False, colour), CODED, filters)
    if network == "auto":
        network = next(name for name, own in NETWORKS.items() if (size or side) <= own.suits)
    design = NETWORKS[network]
    normalise = network != "tiny"  # Such images cannot spare their edges.
    smallest = smallest_input(build_network(design.stages)) + 2 * WINDOW_RADIUS * normalise
    size = _checked(size or design.size, smallest, network)
    return Recipe(network, Preprocessing(size, True, normalise, colour), design.stages, RBM)


def classifier_entry(method: str, c_grid: list[float] = C_GRID) -> Json:
    entry = {"method": method, "scheme": "one_vs_rest", "c_grid": c_grid, "max_steps": 1_000_000}
    return entry | {"balanced": True}
