"""A decoded image: one plane, or a stack of planes made into one."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.pixels import Span, as_levels, span_of
from stretchnet.images.raster import Header
from stretchnet.images.reading import Planes

MOST_CHANNELS = 64
KEPT_SIDE = 512  # A larger image is shrunk at once by a whole factor, to no less than this.


class Form(NamedTuple):
    """How an image was stored, which is no part of what it shows."""

    width: int = 0
    height: int = 0
    planes: int = 1
    format: str = ""
    compression: str = ""
    patient: str = ""


class Picture(NamedTuple):
    """An upright image on white. `pixels` is (height, width, channels) of float32, 0 to 255."""

    pixels: Array
    span: Span = Span()
    separate: bool = False  # Whether its channels are measurements, and not red, green and blue.
    remark: str = ""  # What the user should know of how the file was read.
    form: Form = Form()

    def numbers(self) -> Array:
        """Return the pixels as the file's own numbers, (height, width, channels) in float64."""
        low, high, _ = self.span
        return self.pixels * (np.subtract(high, low) / 255) + low


def _plane(header: Header, number: int) -> Picture:
    """A plane whose red, green and blue are all equal has one channel."""
    raster = header.decode(number)
    pixels = raster.pixels(max(1, max(raster.width, raster.height) // KEPT_SIDE))
    if not raster.separate and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., :1]
    return Picture(pixels, raster.span, raster.separate, raster.remark)


def _numbers_of_planes(header: Header, first: Picture) -> Iterator[Array]:
    yield first.numbers()
    for number in range(1, header.planes):
        plane = _plane(header, number)
        if plane.pixels.shape[:2] != first.pixels.shape[:2]:
            raise StretchnetError("its planes differ in size. Pass --planes first, or save one")
        yield plane.numbers()


def _combined(header: Header, planes: Planes) -> Picture:
    """Combine all the planes. No more than two are held at once, unless they are channels."""
    first = _plane(header, 0)
    each = _numbers_of_planes(header, first)
    separate = first.separate or planes == "channels"
    if planes == "channels":
        count = header.planes * first.pixels.shape[2]
        if count > MOST_CHANNELS:
            raise StretchnetError(f"it has {count:,} channels, and the limit is {MOST_CHANNELS}")
        numbers = np.dstack(list(each))
    elif planes == "max":
        numbers = reduce(np.maximum, each)
    else:
        numbers = reduce(np.add, each) / header.planes
    span = first.span if first.span.bounded else span_of(numbers, separate=separate)
    return Picture(as_levels(numbers, span).astype(np.float32), span, separate, first.remark)


def picture_of(header: Header, planes: Planes | None) -> Picture:
    """Decode an image. `planes` says what stands for it if it is a stack."""
    if header.planes == 1 or planes == "first":
        picture = _plane(header, 0)
    elif planes == "middle":
        picture = _plane(header, header.planes // 2)
    elif planes:
        picture = _combined(header, planes)
    else:
        raise StretchnetError(
            f"it is a stack of {header.planes:,} planes. Say what should stand for it, with "
            "--planes (or `planes`): max, mean, middle, first, or channels to keep them all"
        )
    form = Form(**{name: getattr(header, name) for name in Form._fields})
    return picture._replace(form=form)
