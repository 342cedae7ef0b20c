"""Preprocessed images on disk: one `.npy` file, written and read without holding it in memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.lib.format import write_array_header_1_0

from stretchnet.common import Array, DamagedFileError, StretchnetError
from stretchnet.files import whole_file
from stretchnet.network.stages import Shape

BATCH = 48  # Enough images to share the cost of reading a spectral filter bank.


def write_images(path: Path, images: Iterable[Array], count: int) -> None:
    """Store `count` float32 images of one shape."""
    remaining = iter(images)
    first = next(remaining)
    with whole_file(path) as stream:
        header = {"descr": "<f4", "fortran_order": False, "shape": (count, *first.shape)}
        write_array_header_1_0(stream, header)
        for image in chain([first], remaining):
            if image.shape != first.shape:
                raise StretchnetError("The images differ in size: set `resize` under `preprocess`.")
            stream.write(image.astype("<f4", copy=False).tobytes())


class ImageStore:
    """Reads images from a file that `write_images` wrote, or from the same array in memory."""

    def __init__(self, source: Path | Array) -> None:
        self.source = source
        _, height, width, channels = self._map().shape
        self.shape: Shape = (height, width, channels)

    def _map(self) -> Array:
        if not isinstance(self.source, Path):
            return self.source
        try:
            return np.load(self.source, mmap_mode="r")
        except (ValueError, EOFError) as error:
            raise DamagedFileError(self.source, "is cut short or damaged") from error

    def batches(self, indices: Array, size: int = BATCH) -> Iterator[Array]:
        """Yield those images as (size, height, width, channels). The last batch may be short."""
        # Mapped anew each time, so that pages already read do not count against the job's memory.
        # That is slow beside the work on a few images, so small batches are read several at once.
        together = size * max(BATCH // size, 1)
        for first in range(0, len(indices), together):
            images = np.asarray(self._map()[indices[first : first + together]])
            for start in range(0, len(images), size):
                yield images[start : start + size]

    def rows(self, indices: Array) -> Array:
        """Return those images flattened, as (images, values)."""
        return np.asarray(self._map()[indices]).reshape(len(indices), -1)
