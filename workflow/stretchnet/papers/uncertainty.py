"""95% intervals of scores."""

from collections.abc import Sequence
from statistics import NormalDist

from stretchnet.records.record import Record, mean_and_sd

METHOD = "95% intervals: Student's t over draws or, for one draw, Wilson's over the test images."


def mean_and_half(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean and, given two values or more, half its interval by Student's t."""
    from scipy.special import stdtrit

    mean, sd = mean_and_sd(values)
    count = len(values)
    return mean, None if sd is None else float(stdtrit(count - 1, 0.975)) * sd / count**0.5


def wilson(percent: float, count: int) -> tuple[float, float]:
    """The interval of a share of `count` trials, in percent."""
    share = percent / 100
    pull = NormalDist().inv_cdf(0.975) ** 2 / count
    half = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    low, high = (100 * (share + pull / 2 + side) / (1 + pull) for side in (-half, half))
    return min(low, percent), max(high, percent)


def estimate(scores: Sequence[float], images: int) -> tuple[float, float, float]:
    """The mean of some draws' scores on that many images, and the ends of its interval."""
    mean, half = mean_and_half(scores)
    if half is None:
        return mean, *wilson(mean, images)
    return mean, max(mean - half, 0), min(mean + half, 100)


def score_estimate(record: Record) -> tuple[float, float, float]:
    """Return a record's mean test score, and the ends of its interval."""
    return estimate([draw["test"][record.metric] for draw in record.draws], record.images["test"])
