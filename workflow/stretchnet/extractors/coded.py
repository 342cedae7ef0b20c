"""Our own recipe: dictionaries from k-means, learned anew in each iteration. See docs/beyond.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, ClassVar, Literal, Self, cast

import numpy as np
from annotated_types import MinLen

from stretchnet.backends.current import backend, to_host
from stretchnet.common import Array, Arrays, Json
from stretchnet.costs import FLOPS, Cost, Pass, Sizes
from stretchnet.datasets.store import ImageStore
from stretchnet.extractors.base import MISFIT, IteratedExtractor, Learning, NetworkKind
from stretchnet.filters.dictionaries import flattening_of, learn_dictionary
from stretchnet.filters.learner import RECIPE
from stretchnet.kernels.standardising import moments_of
from stretchnet.network.coding import CodingStage, Dictionary, bordered, coded_shapes
from stretchnet.network.stages import Shape, Stage
from stretchnet.network.views import View
from stretchnet.seeds import Position, stream
from stretchnet.settings import Count, NonNegative, Positive, Whole


def _dictionaries(arrays: Arrays, depth: int) -> list[Dictionary]:
    return [Dictionary(arrays[f"whitening{i}"], arrays[f"atoms{i}"]) for i in range(depth)]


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

    @property
    def output_shape(self) -> Shape:
        return coded_shapes(self.stages, self.view.shape(self.image))[-1]

    def responses(self, images: Array) -> Array:
        """Return the last stage's (images, height, width, maps), raised to the `power`.

        With `mirror`, those of the mirror images are added.
        """
        outputs = []
        images = self.view(images)
        for side in [images, images[:, :, ::-1]] if self.mirror else [images]:
            maps = bordered(side, self.stages[0])
            for stage, dictionary in zip(self.stages, self.dictionaries, strict=True):
                maps = backend().coding_pass(maps, stage, dictionary)
            outputs.append(to_host(maps) ** self.power)
        return np.sum(outputs, axis=0)

    def __call__(self, images: Array) -> Array:
        outputs = self.responses(images)
        if self.moments is not None:
            outputs = (outputs - self.moments[0]) / self.moments[1]
        for output in outputs:
            if self.flattening is not None:
                cells = output.reshape(-1, len(self.flattening))
                output -= (cells @ self.flattening @ self.flattening.T).reshape(output.shape)
            output /= float(np.sum(output**2, dtype=np.float64)) ** 0.5 or 1
        return outputs

    def prepared(self) -> Self:
        return self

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
        """Rebuild it, and check each shape, since the compiled loops check no index."""
        stages = [CodingStage(**stage) for stage in description["network"]]
        dictionaries = _dictionaries(arrays, len(stages))
        *inputs, output = coded_shapes(stages, image)
        if arrays["moments"].shape != (2, *output):
            raise ValueError(MISFIT)
        for stage, (whitening, atoms), shape in zip(stages, dictionaries, inputs, strict=True):
            patch = stage.size**2 * shape[2]
            if whitening.shape != (patch, len(atoms)) or atoms.shape != (len(atoms), stage.maps):
                raise ValueError(MISFIT)
        options = description["power"], description["mirror"]
        return cls(stages, dictionaries, image, *options, arrays["moments"])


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

    def view(self, position: Position) -> View:
        """Return the view that the iteration at `position` takes."""
        return self.views[(position.iteration - 1) % len(self.views)]

    def problems(self, has_stages: bool) -> Iterator[str]:
        if self.flatten and not self.standardise:
            yield "`flatten` needs `standardise`."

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
            dictionary = learn_dictionary(
                maps,
                stage,
                rng,
                first=not depth,
                count=kmeans.patches,
                rounds=kmeans.rounds,
                whiten=kmeans.whiten,
                chroma=kmeans.chroma,
            )
            dictionaries.append(dictionary)
        coder = Coder(stages, dictionaries, images.shape, kmeans.power, kmeans.mirror, view=view)
        if kmeans.standardise:
            responses = coder.responses(sample)
            coder.moments = moments_of(responses)
            if kmeans.flatten:
                standardised = (responses - coder.moments[0]) / coder.moments[1]
                coder.flattening = flattening_of(standardised, kmeans.flatten, rng)
        return coder.arrays()

    def cost(self, sizes: Sizes) -> Cost:
        coded = self.filters.extractor(self.stages)
        patches = self.filters.patches
        chain = max(coded.chains(sizes.shape), key=lambda shapes: math.prod(shapes[0]))
        images = min(sizes.train, self.filters.images)
        forward = coded.pass_cost(sizes)
        patch = max(s.size**2 * shape[2] for s, shape in zip(self.stages, chain[:-1], strict=True))
        atoms = sum(stage.rank * stage.maps for stage in self.stages)
        flops = patches * (4 * patch**2 + 3 * atoms * self.filters.rounds)
        working = 14 * images * max(map(math.prod, chain)) + 24 * patch * (patches + patch)
        if self.filters.flatten:
            working += 4 * images * forward.width
        if set(self.filters.views) != {View()}:  # The sample is held beside its view.
            working += 8 * images * sizes.pixels
        return Cost(1 + 1.5 * images * forward.seconds + flops / FLOPS, working)


class Coded(IteratedExtractor):
    """The extractor of our recipe, which learns new dictionaries in each iteration."""

    stages: tuple[CodingStage, ...]
    filters: Kmeans

    @property
    def learning(self) -> Learning:
        return DictionaryLearning(stages=self.stages, filters=self.filters)

    def network(self, learned: Arrays, position: Position, image: Shape) -> Coder:
        dictionaries = _dictionaries(learned, len(self.stages))
        kmeans = self.filters
        view = kmeans.view(position)
        finish = kmeans.power, kmeans.mirror, learned.get("moments"), learned.get("flattening")
        return Coder(view.stages(self.stages), dictionaries, image, *finish, view)

    @property
    def precision(self) -> str:
        return "float16" if self.filters.half_precision else "float32"

    def chains(self, image: Shape) -> list[list[Shape]]:
        """Return the `coded_shapes` of each view."""
        return [coded_shapes(v.stages(self.stages), v.shape(image)) for v in self.filters.views]

    def check_fit(self, image: Shape) -> None:
        self.chains(image)

    def pass_cost(self, sizes: Sizes) -> Pass:
        """Estimate the views' mean time, and the largest one's sizes."""
        chains = self.chains(sizes.shape)
        flops = 0
        for chain in chains:
            for stage, (height, width, inputs) in zip(self.stages, chain[:-1], strict=True):
                patch = stage.size**2 * inputs
                rank = min(stage.rank, patch)
                flops += height * width * (2 * rank * (patch + stage.maps) + 30 * stage.maps)
        seconds = (2 if self.filters.mirror else 1) * (1e-4 + flops / len(chains) / FLOPS)
        buffers = 16 * sizes.batch * max(math.prod(shape) for chain in chains for shape in chain)
        return Pass(seconds, buffers, max(math.prod(chain[-1]) for chain in chains))
