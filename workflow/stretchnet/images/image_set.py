"""A set of images that have each been read once, and what is known of them as a whole."""

import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.pixels import LUMA, Span
from stretchnet.files import digest
from stretchnet.images.levels import SetScale
from stretchnet.images.masks import is_flat
from stretchnet.images.opening import AnyImage, decoding_bytes, read_picture
from stretchnet.images.picture import Form
from stretchnet.images.reader import Reader
from stretchnet.images.reading import Reading


class Probe(NamedTuple):
    """What decoding an image showed, or the `problem` that stopped it."""

    digest: str = ""
    shape: tuple[int, ...] = (0, 0, 0)  # The height, width and channels of its pixels.
    span: Span = Span()
    form: Form = Form()
    separate: bool = False
    flat: bool = False  # Whether it has the few levels of a mask.
    remark: str = ""
    working_bytes: int = 0
    problem: str = ""

    @classmethod
    def of(cls, image: AnyImage, reading: Reading) -> "Probe":
        """Decode the image and describe it. A failure is noted as its `problem`."""
        try:
            pixels, span, separate, remark, form = read_picture(image, reading)
        except StretchnetError as error:
            return cls(problem=str(error))
        content = digest(pixels) if span.bounded else digest(pixels, span)
        flat = is_flat(pixels)
        return cls(content, pixels.shape, span, form, separate, flat, remark, decoding_bytes(image))

    @classmethod
    def from_json(cls, fields: Sequence) -> "Probe":
        """Rebuild a probe from the lists that JSON made of its tuples."""
        probe = cls(*fields)
        low, high, bounded = probe.span
        span = Span(tuple(low), tuple(high), bounded)
        return probe._replace(shape=tuple(probe.shape), span=span, form=Form(*probe.form))


def channel_problems(names: Sequence[str], probes: Sequence[Probe]) -> Iterator[str]:
    """Yield each image with an odd number of channels. Grey ones may be among coloured ones."""
    counts = Counter(probe.shape[2] for probe in probes)
    if len(counts) < 2 or counts.keys() <= {1, len(LUMA)}:
        return
    usual, count = counts.most_common(1)[0]
    for name, probe in zip(names, probes, strict=True):
        if probe.shape[2] != usual:
            yield (
                f"{name}: its number of channels is {probe.shape[2]}, and {count:,} others have "
                f"{usual}"
            )
    if counts.keys() <= {1, 2, 3, 4}:
        yield (
            "if the last channel is transparency, say so with --alpha transparency (or `alpha`), "
            "and if it is a measurement, with --alpha channel"
        )


@dataclass
class ImageSet:
    """Images and their probes, with an entry for each. A given test set decides nothing here."""

    images: Sequence[AnyImage]
    names: Sequence[str]  # How messages refer to them.
    probes: Sequence[Probe]
    is_test: Array
    reading: Reading

    def __len__(self) -> int:
        return len(self.images)

    @cached_property
    def digests(self) -> Array:
        """The digest of each image's pixels, as (images,). Those of exact copies are equal."""
        return np.array([probe.digest for probe in self.probes])

    @cached_property
    def _training(self) -> list[Probe]:
        return [self.probes[number] for number in np.flatnonzero(~self.is_test).tolist()]

    @cached_property
    def side(self) -> int:
        """The typical longer side."""
        return int(statistics.median(max(probe.shape[:2]) for probe in self._training))

    @cached_property
    def square_side(self) -> float:
        """The side of a square that has an image's typical area."""
        return statistics.median(probe.shape[0] * probe.shape[1] for probe in self._training) ** 0.5

    @cached_property
    def channels(self) -> int:
        """The most channels that a training image has."""
        return max(probe.shape[2] for probe in self._training)

    @cached_property
    def separate(self) -> bool:
        """Whether the channels are measurements, as a microscope's are, and not colours."""
        return any(probe.separate for probe in self._training)

    @cached_property
    def scale(self) -> SetScale:
        """The scale of levels, which the distinct training images decide."""
        return SetScale.of({probe.digest: probe.span for probe in self._training}.values())

    @cached_property
    def working_bytes(self) -> int:
        """About the memory that reading the largest image takes."""
        return max(probe.working_bytes for probe in self.probes)

    def reader(self, channels: int) -> Reader:
        """Return what reads further images for a model of that many channels."""
        return Reader(self.reading, self.scale, channels)

    def pixels(self, number: int) -> Array:
        """Return one image on the set's scale, as (height, width, channels)."""
        name = self.names[number]
        try:
            picture = read_picture(self.images[number], self.reading)
        except StretchnetError as error:
            raise StretchnetError(f"{name} has changed during the run: {error}.") from error
        try:
            return self.scale(picture)
        except StretchnetError as error:
            raise StretchnetError(f"{name}: {error}.") from error
