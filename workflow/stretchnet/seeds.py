"""Random streams that depend on what they are for, never on when or where they are drawn."""

import zlib
from typing import NamedTuple

import numpy as np


class Position(NamedTuple):
    """Which repeat of an experiment is meant. Draws count from 0, and iterations from 1."""

    seed: int
    draw: int
    iteration: int = 1


def stream(purpose: str, seed: int, *position: int) -> np.random.Generator:
    """Return the generator for one purpose at one position, such as (draw, iteration, layer)."""
    key = (zlib.crc32(purpose.encode()), *position)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
