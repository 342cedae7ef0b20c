"""What an extractor is: the way from images to the features of one iteration."""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple, Protocol, Self

from stretchnet.backends.base import Forward
from stretchnet.checkpoint import Checkpoint
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import ENTRY_SECONDS, FLOPS, Cost, KernelCost, Pass, Sizes
from stretchnet.data.splits import Split
from stretchnet.data.store import ImageStore
from stretchnet.filters.learner import FilterMethod
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.standardising import standardise
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Shape, Stage
from stretchnet.seeds import Position
from stretchnet.settings import Settings

MISFIT = "its arrays do not fit its description"  # Of a damaged model file.


class Draw(NamedTuple):
    """One draw's images, and where its randomness comes from."""

    images: ImageStore
    split: Split
    position: Position
    batch: int


class Learning(Settings):
    """What an extractor must learn first. Extractors with an equal one share its file."""

    # The file's name, and whether there is one for each draw, for each iteration, or one in all.
    file: ClassVar[str] = "filters"
    scope: ClassVar[Literal["draw", "iteration", "dataset"]] = "draw"

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        """From the images `seen` alone, and from no label."""
        raise NotImplementedError

    def learn_in_draw(self, draw: Draw, checkpoint: Checkpoint) -> Arrays:
        """What its rule calls. Only the deep Boltzmann machine needs more than `learn` is given."""
        return self.learn(draw.images, draw.split.seen, draw.position)

    def cost(self, sizes: Sizes) -> Cost:
        return Cost()


class Extractor(Settings):
    @property
    def learning(self) -> Learning:
        raise NotImplementedError

    def check_fit(self, image: Shape) -> None:
        """Raise a `StretchnetError` if it cannot take images of this shape."""

    def pass_cost(self, sizes: Sizes) -> Pass:
        """Its time and memory, and the number of features that it gives."""
        raise NotImplementedError

    def reading_cost(self, sizes: Sizes) -> KernelCost:
        """What a classifier pays to read its output: by default, a kernel that is held whole."""
        held = 8 * sizes.entries  # Before the arc-cosine step, and after it.
        return KernelCost(held, ENTRY_SECONDS / 2, self.pass_cost(sizes).width)


class WholeExtractor(Extractor):
    """One that has no iterations. A single job makes all that the classifier reads."""

    @property
    def file(self) -> str:
        """The name of that job's file. `extract_features` makes any that starts so."""
        return "features"

    def extract(self, draw: Draw, learned: Arrays) -> tuple[Json, Arrays]:
        """The description and the arrays that `matrices.load_kernel` reads."""
        raise NotImplementedError

    def extraction_cost(self, sizes: Sizes) -> Cost:
        raise NotImplementedError


class FittedNetwork(Protocol):
    """One iteration's network with its weights, as a model file keeps it."""

    FORMAT: ClassVar[int]  # What a model file calls it, under `network_format`.

    @property
    def output_shape(self) -> Shape: ...

    def prepared(self) -> Forward:
        """Ready to run. That can take much memory, so callers hold one at a time."""

    def first_filters(self) -> Array:
        """(filters, height, width, channels), to show on a page."""

    def first_maps(self, images: Array) -> Array:
        """The first stage's output, to show on a page."""

    def description(self) -> Json:
        """Its keys of `model.json`."""

    def arrays(self) -> Arrays: ...

    @classmethod
    def restored(cls, description: Json, arrays: Arrays, image: Shape) -> Self:
        """The reverse of those two. Raises a `ValueError` if they do not fit each other."""


class IteratedExtractor(Extractor):
    """One that has another network in each iteration. Their kernels are averaged."""

    @property
    def standardises(self) -> bool:
        """Whether its outputs are standardised over all training images, after the network."""
        return False

    @property
    def precision(self) -> str:
        """The type in which its features wait on disk, in an experiment with `blocks`."""
        return "float32"

    def network(self, learned: Arrays, position: Position, image: Shape) -> FittedNetwork:
        raise NotImplementedError

    def features(self, draw: Draw, learned: Arrays) -> tuple[Array, Array]:
        """One iteration's features of the training images, and of the test images."""
        network = self.network(learned, draw.position, draw.images.shape)
        return features_of_draw(draw, network.prepared(), self.standardises)


class NetworkKind(FilterMethod):
    """An entry of `filters` that brings an extractor of its own, in place of the papers' networks.

    Such an extractor takes a classifier on a kernel, and has no unstretched form.
    """

    def stage_problems(self, stages: tuple[Stage | CodingStage, ...]) -> Iterator[str]:
        if stages:
            yield f"{self.method} needs a network with no stages."

    def extractor(self, stages: tuple[Stage | CodingStage, ...]) -> Extractor:
        raise NotImplementedError


def features_of_draw(draw: Draw, network: Forward, standardised: bool) -> tuple[Array, Array]:
    """The network's outputs for the training images, and for the test images."""
    train = pooled_features(draw.images, draw.split.train, network, draw.batch)
    test = pooled_features(draw.images, draw.split.test, network, draw.batch)
    if standardised:
        standardise(train, test, ~draw.split.held_out)
    return train, test


def shard_cost(forward: Pass, sizes: Sizes) -> Cost:
    """Of running a network on a draw's images, and taking their inner products."""
    features = sizes.images * forward.width
    seconds = sizes.images * forward.seconds + 1.5 * features * sizes.train / FLOPS
    return Cost(seconds, forward.buffers + 5 * features + sizes.shard_bytes, sizes.shard_bytes)


def features_reading_cost(sizes: Sizes, width: int) -> KernelCost:
    """Of a kernel whose entries are computed from the features as they are needed."""
    return KernelCost(8 * sizes.images * width, ENTRY_SECONDS + 2 * width / FLOPS, width)
