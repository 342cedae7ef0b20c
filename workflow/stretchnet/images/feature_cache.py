"""A user's images, and a place for what is computed from them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, cast

import numpy as np

from stretchnet.common import Array, Arrays, DamagedFileError
from stretchnet.datasets.store import BATCH, ImageStore
from stretchnet.files import digest, load_bundle, save_bundle, whole_file
from stretchnet.images.image_set import ImageSet
from stretchnet.kernels.tiles import pieces
from stretchnet.parallel import each
from stretchnet.progress import progress

PIECE = BATCH  # The images of one thread's task, and of one kept file.
GROWTH = 1.25  # What was learned from some images serves for up to this many times as many.
Preparations = Mapping[str, Callable[[Array], Array]]


def distinct(digests: Array) -> tuple[Array, Array]:
    """Return the first image with each digest, in the digests' order, and each image's place.

    BLAS rounds a row differently at each place in a matrix. Computing on these alone gives the same
    bits however the images are ordered or repeated.
    """
    return np.unique(digests, return_index=True, return_inverse=True)[1:]


class Rows:
    """An array for each image, indexed by the images' numbers. It lies in memory, or in a folder.

    The arrays are kept by the images' `digests`, so they serve in any order and any company.
    """

    def __init__(self, digests: Array, folder: Path | None) -> None:
        self._digests = digests
        self._folder = folder
        self._pieces: list[Path | Array] = []
        self._places: dict[str, tuple[int, int]] = {}  # A digest's piece, and its row there.
        for path in sorted(folder.glob("[!.]*.npy")) if folder else ():
            with suppress(ValueError, EOFError):  # What a damaged file held is computed again.
                self._list(path)

    @staticmethod
    def _opened(piece: Path | Array) -> Array:
        """A file is mapped anew each time, so that the pages once read do not stay in memory."""
        return np.load(piece, mmap_mode="r") if isinstance(piece, Path) else piece

    def _list(self, piece: Path | Array) -> None:
        table = self._opened(piece)
        self._blank = np.empty((0, *table["row"].shape[1:]), table["row"].dtype)
        for row, name in enumerate(table["digest"].tolist()):
            self._places[name] = len(self._pieces), row
        self._pieces.append(piece)

    def lacks(self, number: int) -> bool:
        """Say whether that image has no array yet."""
        return self._digests[number] not in self._places

    def add(self, numbers: Array, rows: Array) -> None:
        """Keep an array for each of those images."""
        columns = [("digest", self._digests.dtype), ("row", rows.dtype, rows.shape[1:])]
        table = np.empty(len(rows), columns)
        table["digest"] = self._digests[numbers]
        table["row"] = rows
        if not self._folder:
            return self._list(table)
        path = self._folder / f"{digest(self._digests[numbers])}.npy"
        with whole_file(path) as stream:
            np.save(stream, table)
        return self._list(path)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of images, and then the shape of each one's array."""
        return len(self._digests), *self._blank.shape[1:]

    def __getitem__(self, numbers: Array) -> Array:
        out = np.empty((len(numbers), *self.shape[1:]), self._blank.dtype)
        places = np.array([self._places[name] for name in self._digests[numbers].tolist()])
        for piece in np.unique(places[:, 0]):
            own = places[:, 0] == piece
            out[own] = self._opened(self._pieces[piece])["row"][places[own, 1]]
        return out


@dataclass
class FeatureCache:
    """The images. With a `folder`, results are kept there for later runs, on these or on others.

    The `repr` of a key must tell a result from all else that is computed from the same pixels.
    """

    read: Callable[[int], Array]  # An image's pixels, by its number.
    digests: Array  # Of each image's pixels.
    folder: Path | None = None
    # Whether something was learned in a run whose images, or their order, were not the same.
    has_earlier_learning: bool = False
    _prepared: dict[str, ImageStore] = field(default_factory=dict)

    @classmethod
    def of(cls, images: ImageSet, folder: Path | None = None) -> Self:
        """Return the cache of those images."""
        return cls(images.pixels, images.digests, folder)

    @property
    def count(self) -> int:
        """The number of images."""
        return len(self.digests)

    def _path(self, key: object) -> Path | None:
        return self.folder and self.folder / digest(repr(key))

    def _completed(
        self,
        label: str,
        keys: Sequence[object],
        compute: Callable[[Array], Sequence[Array]],
        numbers: Array | None,
    ) -> list[Rows]:
        stores = [Rows(self.digests, self._path(key)) for key in keys]
        numbers = np.arange(self.count) if numbers is None else numbers
        firsts = numbers[distinct(self.digests[numbers])[0]]
        new = firsts[[any(store.lacks(number) for store in stores) for number in firsts]]
        tasks = [new[span] for span in pieces(len(new), PIECE)]
        if tasks:
            with progress(label, total=len(new), unit="image") as meter:
                # As a generator, so that `each` holds only a few results.
                for task, results in zip(tasks, each(compute, iter(tasks)), strict=True):
                    for store, rows in zip(stores, results, strict=True):
                        store.add(task, rows)
                    meter.update(len(task))
        return stores

    def rows(
        self,
        label: str,
        key: object,
        compute: Callable[[Array], Array],
        numbers: Array | None = None,
    ) -> Array:
        """Return a row for each of those images, or of all. `compute` takes a few numbers."""
        (store,) = self._completed(label, [key], lambda task: [compute(task)], numbers)
        return store[np.arange(self.count) if numbers is None else numbers]

    def from_pixels(
        self, label: str, steps: Preparations, numbers: Array | None = None
    ) -> list[Rows]:
        """Return what each step makes of those images, or of all. Each is read only once."""

        def compute(task: Array) -> list[Array]:
            made = ([step(pixels) for step in steps.values()] for pixels in map(self.read, task))
            return list(map(np.stack, zip(*made, strict=True)))

        return self._completed(label, list(steps), compute, numbers)

    def prepared(self, preparations: Preparations) -> list[ImageStore]:
        """Return all images after each preparation. They are remembered for the whole run."""
        new = {key: step for key, step in preparations.items() if key not in self._prepared}
        if new:
            for key, rows in zip(new, self.from_pixels("preparing", new), strict=True):
                self._prepared[key] = ImageStore(cast(Array, rows))
        return [self._prepared[key] for key in preparations]

    def learned(self, key: object, seen: Array, learn: Callable[[], Arrays]) -> Arrays:
        """Return what `learn` makes of the images `seen`, without their labels.

        An earlier run's serves if all its images are among those, and few others are.
        """
        path = self._path(key)
        if not path:
            return learn()
        path = path.with_suffix(".npz")
        now = self.digests[seen].tolist()
        with suppress(FileNotFoundError, DamagedFileError):
            meta, arrays = load_bundle(path)
            if set(meta["seen"]) <= set(now) and len(now) <= GROWTH * len(meta["seen"]):
                self.has_earlier_learning |= meta["seen"] != now
                return arrays
        arrays = learn()
        save_bundle(path, {"seen": now}, arrays)
        return arrays
