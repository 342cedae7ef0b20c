"""Balanced accuracy over several splits, each class's recall, and how sure they are."""

from typing import NamedTuple

import numpy as np

from stretchnet.common import Array
from stretchnet.seeds import stream

RESAMPLES = 2000


def _around(score: float, samples: Array) -> list[float]:
    """Return the middle 95% of the samples, in percent, widened to hold the score itself."""
    low, high = (100 * np.quantile(samples, [0.025, 0.975])).round(2).tolist()
    return [min(low, score), max(high, score)]


class Outcomes(NamedTuple):
    """A row for each time that an image was tested. `groups` has an entry for every image.

    They are `crossed` if each image was also trained on in other splits. Two images that help each
    other are then right or wrong together, which can double the variance of a score. So in an
    interval, each group counts as half of one.
    """

    images: Array
    truth: Array
    predicted: Array
    crossed: bool = False

    def among(self, rows: Array) -> "Outcomes":
        """Return only those rows of the outcomes."""
        return Outcomes(self.images[rows], self.truth[rows], self.predicted[rows], self.crossed)

    def _tallies(self, units: Array, classes: Array) -> tuple[Array, Array]:
        """Count right answers and all answers, as (units, classes). An image counts once."""
        _, unit = np.unique(units, return_inverse=True)
        _, label = np.unique(classes, return_inverse=True)
        right, total = np.zeros((2, unit.max() + 1, label.max() + 1), np.float32)
        share = 1 / np.bincount(self.images)[self.images]
        np.add.at(right, (unit, label), share * (self.truth == self.predicted))
        np.add.at(total, (unit, label), share)
        return right, total

    def _shares_right(self, classes: Array) -> Array:
        right, total = self._tallies(np.zeros(len(self.images)), classes)
        return (right / total)[0]

    def _resampled(self, groups: Array, classes: Array, made_up: float, way: int = 1) -> Array:
        """Return (resamples, classes) shares of right answers, by a bootstrap of groups.

        It is Bayesian. Each class also has `made_up` right answers and as many wrong, each of a
        typical group's size, so that a perfect score is not certain. A `way` of -1 swaps those two.
        """
        right, total = self._tallies(groups[self.images], classes)
        rng = stream("interval", 0)
        typical = total.sum(axis=0) / np.count_nonzero(total, axis=0)
        samples = []
        for _ in range(RESAMPLES // 200):
            weights = rng.standard_gamma(0.5 if self.crossed else 1, (200, len(right)), np.float32)
            hits, misses = typical * rng.gamma(made_up, size=(2, 200, len(typical)))[::way]
            samples.append((weights @ right + hits) / (weights @ total + hits + misses))
        return np.concatenate(samples)

    def _resampled_mean(self, groups: Array, way: int = 1) -> Array:
        """One made-up answer of each kind is spread over the classes."""
        made_up = 1 / len(np.unique(self.truth))
        return self._resampled(groups, self.truth, made_up, way).mean(axis=1)

    def balanced_accuracy(self) -> float:
        """Return the mean recall of the classes that were tested, in percent."""
        return round(100 * float(np.mean(self._shares_right(self.truth))), 2)

    def interval(self, groups: Array) -> list[float]:
        """Return the 95% interval of the balanced accuracy."""
        return _around(self.balanced_accuracy(), self._resampled_mean(groups))

    def gain_over(self, other: "Outcomes", groups: Array) -> tuple[float, list[float]]:
        """Return the gain in points and its 95% interval. Both must test the same images.

        They disagree on the made-up answers, so that agreeing on a few images is not certainty.
        """
        gain = round(self.balanced_accuracy() - other.balanced_accuracy(), 2)
        return gain, _around(gain, self._resampled_mean(groups) - other._resampled_mean(groups, -1))

    def by_class(self, classes: Array, groups: Array) -> dict[int, tuple[float, list[float]]]:
        """Return recalls if `classes` is `truth`, or precisions if `predicted`, with intervals.

        Without groups or crossing, each is Jeffreys's. A class that does not occur has no entry.
        """
        scores = [round(100 * float(share), 2) for share in self._shares_right(classes)]
        samples = self._resampled(groups, classes, 0.5).T
        return {
            int(label): (score, _around(score, own))
            for label, score, own in zip(np.unique(classes), scores, samples, strict=True)
        }
