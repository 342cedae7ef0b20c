"""One scale for a whole set of images, so that a number means the same in each of them."""

from collections.abc import Iterable
from typing import Literal, Self

import numpy as np

from stretchnet.common import Array, BadValueError
from stretchnet.datasets.pixels import Span
from stretchnet.images.picture import Picture
from stretchnet.settings import Settings

OUTLYING = 0.02  # The share of images whose extremes may lie beyond the scale, at either end.
LARGEST_FRACTION = 2  # Values up to this are fractions of white, with what resizing overshoots.
UNDERSHOOT = 0.25
FARTHEST = 1e6  # In levels. Nothing is clipped before that, which only keeps sums finite.


def _fits(low: float, high: float, largest: float) -> bool:
    return low >= -UNDERSHOOT * max(high, 1) and high <= largest


def _relevelled(pixels: Array, span: Span, low: Array, high: Array) -> Array:
    """Return the pixels of that `span` as levels, with 0 for `low` and 255 for `high`."""
    length = np.where(high > low, high - low, 1)
    gain = np.subtract(span.high, span.low) / length
    levels = pixels * gain + 255 * (span.low - low) / length
    return levels.clip(-FARTHEST, FARTHEST).astype(np.float32)


class SetScale(Settings):
    """The numbers that the levels 0 and 255 stand for, for all channels or for each.

    It is `bounded` if the training images were all of bytes or of 16 bits, which have a white.
    """

    kind: Literal["set"] = "set"
    low: tuple[float, ...]
    high: tuple[float, ...]
    bounded: bool

    @classmethod
    def of(cls, spans: Iterable[Span]) -> Self:
        """Set the scale by the distinct training images. A few hot pixels do not decide it."""
        spans = list(spans)
        free = [span for span in spans if not span.bounded]
        if not free:
            return cls(low=(0.0,), high=(float(max(span.high[0] for span in spans)),), bounded=True)
        lows = np.broadcast_arrays(*(span.low for span in free))
        highs = np.broadcast_arrays(*(span.high for span in free))
        low = np.quantile(lows, OUTLYING, axis=0, method="lower")
        high = np.quantile(highs, 1 - OUTLYING, axis=0, method="higher")
        return cls(low=tuple(low.tolist()), high=tuple(high.tolist()), bounded=False)

    def _white_of(self, span: Span) -> float:
        """Return the white of an image of free numbers, where the training images had a white."""
        low = min(span.low)
        high = max(span.high)
        white = self.high[0]
        if _fits(low, high, LARGEST_FRACTION):
            return 1
        if _fits(low, high, (1 + UNDERSHOOT) * white):
            return white
        raise BadValueError(
            f"its values run from {low:g} to {high:g}, but the model was trained on pictures that "
            f"run from 0 to {white:g}. Give it that range, or 0 to 1"
        )

    def __call__(self, picture: Picture) -> Array:
        """Return (height, width, channels) on this scale. The levels may pass 0 and 255."""
        span = picture.span
        low = np.array(self.low)
        high = np.array(self.high)
        if self.bounded and span.bounded:
            return picture.pixels
        if self.bounded:
            high = np.array(self._white_of(span))
        elif span.bounded and _fits(low.min(), high.max(), LARGEST_FRACTION):
            span = Span(high=(1,))
        return _relevelled(picture.pixels, span, low, high)


class OwnScale(Settings):
    """How models of formats 1 to 3 were trained: each image's free numbers fill the range.

    With `usual_arrays`, an array that fits from 0 to 1, or from 0 to 255, has that range.
    """

    kind: Literal["own"] = "own"
    usual_arrays: bool

    def __call__(self, picture: Picture) -> Array:
        span = picture.span
        if span.bounded:
            return picture.pixels
        low = min(span.low)
        high = max(span.high)
        if self.usual_arrays and not picture.form.format and low >= 0 and high <= 255:
            low = 0
            high = 1 if high <= 1 else 255
        return _relevelled(picture.pixels, span, np.array(low), np.array(high))


Scale = SetScale | OwnScale
