"""Our own recipe: dictionaries from k-means, learned anew in each iteration. See docs/beyond.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from statistics import fmean
from typing import Annotated, ClassVar, Literal, Self, cast

import numpy as np
from annotated_types import MinLen

from stretchnet.backends.base import DeviceArray
from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import FLOPS, ROUNDED_GAIN, Cost, Pass, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import MISFIT, IteratedExtractor, Learning, NetworkKind
from stretchnet.filters.dictionaries import flattening_of, learn_dictionary
from stretchnet.filters.learner import RECIPE
from stretchnet.kernels.standardising import moments_of, to_unit_norm
from stretchnet.network.coding import CodingStage, Dictionary, bordered, coded_shapes
from stretchnet.network.stages import Shape, Stage
from stretchnet.network.views import View
from stretchnet.seeds import Position, stream
from stretchnet.settings import Count, NonNegative, Positive, Whole


def _dictionaries(arrays: Arrays, depth: int) -> list[Dictionary]:
    return [Dictionary(arrays[f"whitening{i}"], arrays[f"atoms{i}"]) for i in range(depth)]


def checked_dictionaries(
    arrays: Arrays, stages: Sequence[CodingStage], channels: int
) -> list[Dictionary]:
    """Read stored dictionaries, and check each shape, since the compiled loops check no index."""
    dictionaries = _dictionaries(arrays, len(stages))
    inputs = [channels, *(stage.maps for stage in stages)]
    for stage, (whitening, atoms), depth in zip(stages, dictionaries, inputs, strict=False):
        patch = stage.size**2 * depth
        if whitening.shape != (patch, len(atoms)) or atoms.shape != (len(atoms), stage.maps):
            raise ValueError(MISFIT)
    return dictionaries


@dataclass
class Coder:
    """One iteration's `FittedNetwork`. An output has a norm of 1, and depends on one image."""

    FORMAT: ClassVar[int] = 2

    stages: Sequence[CodingStage]
    dictionaries: Sequence[Dictionary]
    image: Shape
    power: float = 1
    mirror: bool = False
    # The mean and the divisor of each output, if they are standardised.
    moments: Array | None = field(default=None, repr=False)
    flattening: Array | None = field(default=None, repr=False)  # See `flattening_of`.
    view: View = field(default_factory=View)  # The `stages` are those that it gives.
    rounded: bool = False  # Whether the last stage matches in 8 bits.

    @property
    def output_shape(self) -> Shape:
        return coded_shapes(self.stages, self.view.shape(self.image))[-1]

    def _encoded(self, maps: DeviceArray) -> DeviceArray:
        for depth, (stage, dictionary) in enumerate(
            zip(self.stages, self.dictionaries, strict=True), 1
        ):
            rounded = self.rounded and depth == len(self.stages)
            maps = backend().coding_pass(maps, stage, dictionary, rounded)
        return maps**self.power

    def responses(self, images: Array) -> DeviceArray:
        """Return the last stage's (images, height, width, maps), raised to the `power`.

        With `mirror`, those of the mirror images are added.
        """
        viewed = to_device(bordered(self.view(images), self.stages[0]))
        outputs = self._encoded(viewed)
        if self.mirror:
            outputs += self._encoded(backend().xp.flip(viewed, (2,)))
        return outputs

    def __call__(self, images: Array) -> DeviceArray:
        outputs = self.responses(images)
        if self.moments is not None:
            mean, divisor = to_device(self.moments)
            outputs -= mean
            outputs /= divisor
        if self.flattening is not None:
            flattening = to_device(self.flattening)
            cells = outputs.reshape(len(outputs), -1, len(flattening))
            outputs -= (cells @ flattening @ flattening.T).reshape(outputs.shape)
        return to_unit_norm(outputs.reshape(len(outputs), -1)).reshape(outputs.shape)

    def prepared(self) -> Self:
        """Return it with its arrays on the device."""
        optional = {"moments": self.moments, "flattening": self.flattening}
        moved = {name: to_device(array) for name, array in optional.items() if array is not None}
        dictionaries = [Dictionary(*map(to_device, each)) for each in self.dictionaries]
        return replace(self, dictionaries=dictionaries, **moved)

    def first_filters(self) -> Array:
        whitening, atoms = self.dictionaries[0]
        size = self.stages[0].size
        return (whitening @ atoms).T.reshape(-1, size, size, self.image[2])

    def first_maps(self, images: Array) -> Array:
        first = self.stages[0]
        return to_host(backend().coding_pass(bordered(images, first), first, self.dictionaries[0]))

    def description(self) -> Json:
        return {
            "network": list(map(asdict, self.stages)),
            "power": self.power,
            "mirror": self.mirror,
            "rounded": self.rounded,
        }

    def arrays(self) -> Arrays:
        named = {
            f"{name}{i}": array
            for i, dictionary in enumerate(self.dictionaries)
            for name, array in dictionary._asdict().items()
        }
        optional = {"moments": self.moments, "flattening": self.flattening}
        return named | {name: array for name, array in optional.items() if array is not None}

    @classmethod
    def restored(cls, description: Json, arrays: Arrays, image: Shape) -> Self:
        """Rebuild it. Raises a `ValueError` if the arrays do not fit."""
        stages = [CodingStage(**stage) for stage in description["network"]]
        dictionaries = checked_dictionaries(arrays, stages, image[2])
        if arrays["moments"].shape != (2, *coded_shapes(stages, image)[-1]):
            raise ValueError(MISFIT)
        options = description["power"], description["mirror"]
        rounded = description.get("rounded", False)
        return cls(stages, dictionaries, image, *options, arrays["moments"], rounded=rounded)


class Kmeans(NetworkKind):
    """Our own recipe, for a network whose stages have `cells`."""

    family: ClassVar[str] = RECIPE

    method: Literal["kmeans"] = "kmeans"
    patches: Count = 100_000
    """The number of patches that each stage learns from."""
    rounds: Whole = 5
    """The rounds of k-means. With 0, the atoms are training patches."""
    whiten: bool = True
    """Whether to whiten the patches."""
    power: Positive = 0.5
    """The power that the last maps are raised to."""
    mirror: bool = False
    """Add each image's features to those of its mirror image."""
    chroma: NonNegative = 1.0
    """The share of an image's colour that the first stage sees."""
    images: Count = 400
    """The number of training images that each iteration learns from."""
    flatten: Whole = 0
    """Shrink this many principal axes of a cell's standardised outputs to the size of the next."""
    views: Annotated[tuple[View, ...], MinLen(1)] = (View(),)
    """The iterations take these in turn."""
    half_precision: bool = False
    """With `blocks`, keep the features on disk in 16 bits."""
    rounded: bool = False
    """Round the last stage's patches and atoms, and its outputs, to 8 bits. Many processors and
    cards then multiply them several times as fast."""

    def view(self, position: Position) -> View:
        """Return the view that the iteration at `position` takes."""
        return self.views[(position.iteration - 1) % len(self.views)]

    def coder(
        self,
        stages: Sequence[CodingStage],
        dictionaries: Sequence[Dictionary],
        image: Shape,
        view: View,
    ) -> Coder:
        """Return the network of those dictionaries, whose outputs are not yet standardised."""
        return Coder(
            stages, dictionaries, image, self.power, self.mirror, view=view, rounded=self.rounded
        )

    def view_cost(self, view: View, stages: Sequence[CodingStage], sizes: Sizes) -> Pass:
        """Estimate the pass of an iteration that takes that view of the experiment's `stages`."""
        stages = view.stages(stages)
        chain = coded_shapes(stages, view.shape(sizes.shape))
        flops = 0.0
        for stage, (height, width, inputs) in zip(stages, chain[:-1], strict=True):
            patch = stage.size**2 * inputs
            rank = min(stage.rank, patch)
            matching = rank * stage.maps / (ROUNDED_GAIN if self.rounded else 1)
            patches = stage.patches(height) * stage.patches(width)
            flops += patches * (2 * rank * patch + 2 * matching + 30 * stage.maps)
        seconds = (2 if self.mirror else 1) * (1e-4 + flops / FLOPS)
        return Pass(seconds, 16 * sizes.batch * max(map(math.prod, chain)), math.prod(chain[-1]))

    def problems(self, has_stages: bool) -> Iterator[str]:
        if self.flatten and not self.standardise:
            yield "`flatten` needs `standardise`."
        if self.rounded and not self.standardise:
            yield "`rounded` needs `standardise`."

    def stage_problems(self, stages: tuple[Stage | CodingStage, ...]) -> Iterator[str]:
        if not stages or not isinstance(stages[0], CodingStage):
            yield "stages with `cells` go with kmeans filters, and each needs the other."

    def extractor(self, stages: tuple[Stage | CodingStage, ...]) -> "Coded":
        return Coded(stages=cast(tuple[CodingStage, ...], stages), filters=self)


class DictionaryLearning(Learning):
    """One iteration's whitening and atoms for every stage."""

    file: ClassVar[str] = "dictionaries"
    scope = "iteration"

    stages: tuple[CodingStage, ...]
    filters: Kmeans

    def learn(self, images: ImageStore, seen: Array, position: Position) -> Arrays:
        kmeans = self.filters
        rng = stream("dictionaries", *position)
        view = kmeans.view(position)
        chosen = np.sort(rng.permutation(seen)[: kmeans.images])
        sample = next(images.batches(chosen, len(chosen)))
        stages = view.stages(self.stages)
        maps = bordered(view(sample), stages[0])
        dictionaries = list[Dictionary]()
        for depth, stage in enumerate(stages):
            if depth:
                maps = to_host(backend().coding_pass(maps, stages[depth - 1], dictionaries[-1]))
            margins = [(0, 0), *2 * [(stage.padding,) * 2], (0, 0)]
            dictionary = learn_dictionary(
                np.pad(maps, margins) if stage.padding else maps,
                stage,
                rng,
                first=not depth,
                count=kmeans.patches,
                rounds=kmeans.rounds,
                whiten=kmeans.whiten,
                chroma=kmeans.chroma,
            )
            dictionaries.append(dictionary)
        coder = kmeans.coder(stages, dictionaries, images.shape, view)
        if kmeans.standardise:
            responses = to_host(coder.responses(sample))
            coder.moments = moments_of(responses)
            if kmeans.flatten:
                responses -= coder.moments[0]
                responses /= coder.moments[1]
                coder.flattening = flattening_of(responses, kmeans.flatten, rng)
        return coder.arrays()

    def _view_cost(self, view: View, sizes: Sizes) -> Cost:
        kmeans = self.filters
        stages = view.stages(self.stages)
        chain = coded_shapes(stages, view.shape(sizes.shape))
        images = min(sizes.train, kmeans.images)
        forward = kmeans.view_cost(view, self.stages, sizes)
        patch = max(s.size**2 * shape[2] for s, shape in zip(stages, chain[:-1], strict=True))
        atoms = sum(stage.rank * stage.maps for stage in stages)
        flops = kmeans.patches * (4 * patch**2 + 3 * atoms * kmeans.rounds)
        working = 14 * images * max(map(math.prod, chain)) + 24 * patch * (kmeans.patches + patch)
        if kmeans.flatten:
            working += 4 * images * forward.width
        if view != View():  # The sample is held beside its view.
            working += 8 * images * sizes.pixels
        return Cost(1 + 1.2 * images * forward.seconds + flops / FLOPS, working)

    def cost(self, sizes: Sizes) -> Cost:
        """Estimate the views' mean time, and the largest one's memory."""
        costs = [self._view_cost(view, sizes) for view in self.filters.views]
        seconds = fmean(cost.work_seconds for cost in costs)
        return Cost(seconds, max(cost.working_bytes for cost in costs))


class Coded(IteratedExtractor):
    """The extractor of our recipe, which learns new dictionaries in each iteration."""

    stages: tuple[CodingStage, ...]
    filters: Kmeans

    @property
    def learning(self) -> Learning:
        return DictionaryLearning(stages=self.stages, filters=self.filters)

    def network(self, learned: Arrays, position: Position, image: Shape) -> Coder:
        view = self.filters.view(position)
        stages = view.stages(self.stages)
        coder = self.filters.coder(stages, _dictionaries(learned, len(stages)), image, view)
        return replace(coder, moments=learned.get("moments"), flattening=learned.get("flattening"))

    @property
    def is_rounded(self) -> bool:
        return self.filters.rounded

    @property
    def precision(self) -> str:
        halved = self.filters.half_precision and not self.is_rounded
        return "float16" if halved else super().precision

    def check_fit(self, image: Shape) -> None:
        for view in self.filters.views:
            coded_shapes(view.stages(self.stages), view.shape(image))

    def pass_cost(self, sizes: Sizes) -> Pass:
        """Estimate the views' mean time, and the largest one's sizes."""
        costs = [self.filters.view_cost(view, self.stages, sizes) for view in self.filters.views]
        seconds, buffers, widths = zip(*costs, strict=True)
        return Pass(fmean(seconds), max(buffers), max(widths))
