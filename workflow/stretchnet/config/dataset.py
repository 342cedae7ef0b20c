"""An entry of `datasets`: where the images come from, and how they are prepared and split."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import MinLen

from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.sources import Source, sources
from stretchnet.datasets.splits import Protocol
from stretchnet.images.reading import Alpha, Planes, Reading
from stretchnet.images.survey import Collection, survey
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import Shape
from stretchnet.settings import Settings


class Dataset(Settings):
    """A published data set, or your own images, with their preprocessing and their splits."""

    source: str | None = None
    """A key of workflow/resources/sources.yaml, such as `mnist`."""
    path: Annotated[str, MinLen(1)] | None = None
    """In place of a `source`, a folder of class folders, a table of `path,label` or a `.npz`."""
    skip_unreadable: bool = False
    """With `path`, leave out the images that cannot be read, and do not stop."""
    encoding: str | None = None
    """Of the table in `path`, such as `cp1251`. UTF-8, UTF-16 and Windows-1252 need no name."""
    planes: Planes | None = None
    """With `path`, what stands for an image that is a stack. `channels` keeps all its planes."""
    alpha: Alpha | None = None
    """With `path`, what a fourth channel is. By default, each file's values decide."""
    preprocess: Preprocessing = Preprocessing()
    """What is done to each image."""
    split: Protocol = Protocol()
    """How each draw divides the images."""
    metric: Literal["accuracy", "recall"] = "accuracy"
    """What chooses C and is reported first: plain accuracy, or mean per-class recall."""

    @property
    def collection(self) -> Collection | None:
        """The user's own images, if that is what this is."""
        if self.path is None:
            return None
        return Collection(
            path=str(Path(self.path).expanduser().absolute()),
            skip_unreadable=self.skip_unreadable,
            tested=self.split.test_parts != 0,
            exclude=self.split.exclude,
            encoding=self.encoding,
            reading=Reading(self.planes, self.alpha),
            include=self.split.include,
        )

    @property
    def origin(self) -> Source:
        """What is known of the images before they are preprocessed."""
        if self.collection:
            return survey(self.collection).source
        return sources()[str(self.source)]

    @property
    def image_shape(self) -> Shape:
        """The (height, width, channels) of an image once it is preprocessed."""
        return self.preprocess.output_shape(self.origin.shape)

    def problems(self) -> Iterator[str]:
        """Yield what is wrong with the entry. Each problem starts with the key that is at fault."""
        source = self.origin
        split = self.split
        one_size = self.collection and survey(self.collection).one_size
        if source.reader == "folders" and not one_size and not self.preprocess.resize:
            yield f"preprocess.resize: {source.title} needs it, since its images differ in size."
        if min(self.image_shape) < 1:
            yield f"preprocess.resize: normalising needs more than {2 * WINDOW_RADIUS} pixels."
        if split.test_parts == 1:
            yield "split.test_parts: one part leaves nothing to train on. Use 0, or 2 or more."
        if split.train_per_class and (split.validation_per_class or 1) >= split.train_per_class:
            yield "split.validation_per_class: it must be less than train_per_class."
        if self.path:
            return
        if not split.validation_per_class:
            yield f"split.validation_per_class: {source.title} needs it."
        if split.test_parts != Protocol.test_parts:
            yield "split.test_parts: it is for your own images, with `path`."
        if not source.images[1] and not split.train_per_class:
            yield f"split.train_per_class: {source.title} needs it, since it has no test set."
