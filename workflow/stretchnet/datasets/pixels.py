"""Pixels as (height, width, channels) from 0 to 255, and how other numbers become those."""

import math
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, BadValueError

LUMA = np.array([0.299, 0.587, 0.114])


class Span(NamedTuple):
    """The numbers in a file that the levels 0 and 255 stand for.

    `low` and `high` have one entry for all the channels, or one for each.
    """

    low: tuple[float, ...] = (0,)
    high: tuple[float, ...] = (255,)
    bounded: bool = True  # Whether these are black and white, and not the image's own extremes.


def has_known_range(values: Array) -> bool:
    """Tell whether the values are bytes or of 16 bits, and so have a black and a white."""
    return values.dtype.kind == "u" and values.dtype.itemsize <= 2


def span_of(values: Array, white: int | None = None, separate: bool = False) -> Span:
    """Return the span of (height, width, channels), for each channel if they are `separate`.

    Bytes and 16-bit values run up to `white`, or else to their type's largest. Any others run from
    their least to their greatest.
    """
    if has_known_range(values):
        return Span(high=(white or np.iinfo(values.dtype).max,))
    parts = np.moveaxis(values, 2, 0) if separate else [values]
    low = tuple(float(part.min()) for part in parts)
    high = tuple(float(part.max()) for part in parts)
    if not math.isfinite(sum(high) - sum(low)):
        raise BadValueError("it has values that are NaN or infinite")
    return Span(low, high, bounded=False)


def as_levels(values: Array, span: Span) -> Array:
    """Return (height, width, channels) in float32, with the `span` stretched from 0 to 255."""
    if span.bounded:
        return values * np.float32(255 / span.high[0])
    lengths = np.subtract(span.high, span.low)
    gains = 255 / np.where(lengths, lengths, 1)
    return ((values.astype(np.float64) - span.low) * gains).astype(np.float32)


def from_array(values: Array) -> Array:
    """Return levels of (height, width, channels). Values of no known range are stretched to fit."""
    values = np.atleast_3d(values)
    return as_levels(values, span_of(values))


def with_channels(pixels: Array, channels: int) -> Array:
    """Give (height, width, any) that many channels, by turning grey to colour or colour to grey."""
    actual = pixels.shape[2]
    if actual == channels:
        return pixels
    if {actual, channels} != {1, len(LUMA)}:
        raise BadValueError(f"an image has {actual} channels, where {channels} are expected")
    return pixels.repeat(channels, axis=2) if actual == 1 else (pixels @ LUMA)[..., None]


def as_picture(pixels: Array) -> Array:
    """Return (height, width, 1 or 3) for display. Other channels are stretched and given hues."""
    count = pixels.shape[2]
    if count in (1, len(LUMA)):
        return pixels
    angles = 2 * np.pi * (np.arange(count)[:, None] / count - np.arange(len(LUMA)) / len(LUMA))
    hues = (0.5 + np.cos(angles)).clip(0, 1)
    stretched = np.dstack(list(map(from_array, np.moveaxis(pixels.astype(np.float32), 2, 0))))
    return from_array(stretched @ hues)
