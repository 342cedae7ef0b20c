"""Tells transparency from a measurement that a file keeps in the place of transparency."""

import numpy as np

from stretchnet.common import Array
from stretchnet.images.raster import opaque_level
from stretchnet.images.reading import Alpha

SAMPLE_SIDE = 256
LEAST_OPAQUE = 0.25  # The share of a cut-out's visible pixels that are opaque. The rest are edges.


def sampling_step(width: int, height: int) -> int:
    """Return the step, along each side, between the pixels that a picture is judged by."""
    return max(1, min(width, height) // SAMPLE_SIDE)


def _vary(colours: Array) -> bool:
    return bool((colours != colours[:1]).any())


def is_transparency(
    colours: Array, alpha: Array, chosen: Alpha | None, saved_array: bool, white: int | None = None
) -> bool:
    """Tell whether `alpha`, (height, width), is transparency for `colours`, (height, width, n).

    Transparency leaves the subject opaque, or veils it evenly, or is itself the drawing. A stain
    does none of those. A program that saves an array calls its fourth channel alpha whatever it
    holds, so there it counts as transparency only if it hides nothing.
    """
    opaque = white or opaque_level(alpha)
    if chosen == "channel":
        return False
    if chosen == "transparency":
        return alpha.itemsize == 1 or bool(alpha.max() == opaque)
    step = sampling_step(*alpha.shape)
    colours = colours[::step, ::step]
    alpha = alpha[::step, ::step]
    if not _vary(colours.reshape(alpha.size, -1)):
        return True
    visible = alpha[alpha > 0]
    if not visible.size or (saved_array and _vary(colours[alpha == 0])):
        return False
    veiled = alpha.min() == alpha.max() and not saved_array
    return bool(veiled or np.mean(visible >= 0.98 * opaque) >= LEAST_OPAQUE)
