"""Balanced accuracy over several splits, and how sure it is."""

from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.seeds import stream

RESAMPLES = 2000


class Outcomes(NamedTuple):
    """A row for each time that an image was tested."""

    images: Array
    truth: Array
    predicted: Array

    def _tallies(self, units: Array) -> tuple[Array, Array]:
        """Right answers and all answers, by unit and class. An image counts once in all."""
        _, unit = np.unique(units, return_inverse=True)
        _, label = np.unique(self.truth, return_inverse=True)
        right, total = np.zeros((2, unit.max() + 1, label.max() + 1), np.float32)
        share = 1 / np.bincount(self.images)[self.images]
        np.add.at(right, (unit, label), share * (self.truth == self.predicted))
        np.add.at(total, (unit, label), share)
        return right, total

    def balanced_accuracy(self) -> float:
        """In percent: the mean recall of the classes that were tested."""
        right, total = self._tallies(np.zeros(len(self.images)))
        return round(100 * float(np.mean(right / total)), 2)

    def interval(self, groups: Array) -> list[float]:
        """95%, by a Bayesian bootstrap of whole groups. `groups` has an entry for every image.

        One made-up right answer and one wrong, each of a typical group's size, are spread over the
        classes, so that a perfect score does not claim certainty.
        """
        right, total = self._tallies(groups[self.images])
        rng, classes = stream("interval", 0), right.shape[1]
        typical = total.sum(axis=0) / np.count_nonzero(total, axis=0)
        samples = []
        for _ in range(RESAMPLES // 200):
            weights = rng.standard_exponential((200, len(right)), np.float32)
            hits, misses = typical * rng.gamma(1 / classes, size=(2, 200, classes))
            samples.append(
                ((weights @ right + hits) / (weights @ total + hits + misses)).mean(axis=1)
            )
        low, high = (100 * np.quantile(np.concatenate(samples), [0.025, 0.975])).round(2).tolist()
        return [min(low, self.balanced_accuracy()), max(high, self.balanced_accuracy())]
