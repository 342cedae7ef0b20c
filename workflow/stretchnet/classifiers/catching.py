"""Moves one class's threshold, so that a stated share of its new images is caught."""

import math
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.levelling import LeftOut
from stretchnet.common import Array

ROUNDING = 1e-9
SLACK = 1e-5  # Of scores, so that an image at the threshold is caught.


class Catch(NamedTuple):
    """A class whose score is raised by an `offset` before the best class is chosen."""

    label: int
    offset: float


def raised(decisions: Array, catch: Catch | None) -> Array:
    """Return (images, classes) scores with the caught class's raised, if there is one."""
    scores = decisions.copy()
    if catch:
        scores[:, catch.label] += catch.offset
    return scores


def specimens_needed(share: float) -> int:
    """Return the fewest specimens whose lowest score a new one passes with that probability."""
    return math.ceil(share / (1 - share) - ROUNDING)


def catch_for(left_out: LeftOut, label: int, share: float) -> Catch | None:
    """Return the threshold that catches that share of a class, or None with too few specimens.

    A new specimen falls below the kth lowest of n others with the probability k / (n + 1).
    """
    own = left_out.labels == label
    specimens = len(np.unique(left_out.groups[own]))
    if specimens < specimens_needed(share):
        return None
    decisions = left_out.decisions[own]
    leads = np.sort(decisions[:, label] - np.delete(decisions, label, axis=1).max(axis=1))
    missed = math.floor((1 - share) * (specimens + 1) + ROUNDING) - 1
    return Catch(label, SLACK - float(leads[missed * len(leads) // specimens]))
