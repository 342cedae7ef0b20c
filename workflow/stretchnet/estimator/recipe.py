"""From what a user asks for, through a command or an estimator, to all that decides a model."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, cast

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import BadValueError, Json
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.estimator import presets
from stretchnet.estimator.presets import Preset
from stretchnet.extractors.base import IteratedExtractor
from stretchnet.extractors.choosing import stretched_extractor
from stretchnet.extractors.coded import Kmeans
from stretchnet.extractors.descriptor import Descriptor
from stretchnet.extractors.detail import SIDES
from stretchnet.extractors.pretrained import Pretrained
from stretchnet.filters.learner import BasisLearner, FilterMethod
from stretchnet.images.image_set import ImageSet
from stretchnet.kernels.last_layers.base import LastLayer
from stretchnet.kernels.matrices import Finish
from stretchnet.kinds import Method
from stretchnet.parsing.entries import parse_method
from stretchnet.settings import plain

# A method's name, its settings as a row of config.yaml has them, or the method itself.
Named: TypeAlias = str | Json | Method
DEFAULT_CLASSIFIER = "ridge"
# The kinds of features, as a model file and metrics.json call them.
NETWORK = "network"
DETAIL = "detail"
HISTOGRAM = "histogram"
PRETRAINED = "pretrained"
FEATURES = "features"
FINER = " To look for small details at a finer scale, give that as `detail`."


def as_written(method: Method) -> str | Json:
    """Return the method's name, or all its settings if the name alone would give others."""
    defaults = {name: getattr(type(method), name, None) for name in vars(method)}
    return method.method if vars(method) == defaults | {"method": method.method} else plain(method)


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, but for the images."""

    preset: Preset
    steps: Preprocessing
    channels: int
    filters: FilterMethod
    iterations: int
    classifier: KernelClassifier
    seed: int
    descriptors: dict[str, Descriptor]  # The further kinds of features to try.
    options: Json  # The methods that the user named, as they would name them again.
    detail_sides: tuple[int, ...] = ()  # The finer scales of small details to try.

    @property
    def extractor(self) -> IteratedExtractor:
        """The extractor that a row of the workflow has for this network and these filters."""
        return cast(IteratedExtractor, stretched_extractor(self.preset.stages, self.filters))

    @property
    def methods(self) -> list[Method]:
        """The methods that the recipe runs."""
        last_layer = self.classifier.finish.last_layer
        return [self.filters, self.classifier, last_layer, *self.descriptors.values()]

    def settings(self) -> Json:
        """Return the options that repeat it, by their names as an estimator's parameters."""
        return {
            "network": self.preset.name,
            "size": self.steps.resize,
            "colour": self.steps.colour,
            "iterations": self.iterations,
            "seed": self.seed,
            **self.options,
        }


@dataclass(frozen=True)
class Request:
    """What a user asks for. Its methods are built, so each is known to be sound before any work."""

    network: str
    classifier: KernelClassifier
    size: int | None = None
    detail: int | None = None  # The finer scale of small details, or 0 for none.
    grey: bool = False
    iterations: int | None = None
    seed: int = 0
    filters: BasisLearner | None = None
    descriptors: dict[str, Descriptor] = field(default_factory=dict)
    options: Json = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        network: str | None = None,
        *,
        classifier: Named = DEFAULT_CLASSIFIER,
        filters: Named | None = None,
        features: Named | None = None,
        last_layer: Named | None = None,
        pretrained: str | None = None,
        c: float | None = None,
        **plain_values: Any,
    ) -> "Request":
        """Build and check the methods. Without a `network`, `filters` asks for a stretched one."""
        network = network or (presets.AUTO if filters else presets.BEST.name)
        machine = parse_method(classifier, KernelClassifier, "classifier")
        options: Json = {"classifier": as_written(machine)}
        machine = replace(machine, balanced=True, c_grid=(c,) if c else machine.c_grid)
        if last_layer:
            machine = replace(machine, last_layer=parse_method(last_layer, LastLayer, "last_layer"))
            options["last_layer"] = as_written(machine.last_layer)
        learner = None
        if filters:
            learner = parse_method(filters, BasisLearner, "filters")
            options["filters"] = filters if isinstance(filters, str) else plain(learner)
            learner = presets.RBM if filters == presets.RBM.method else learner
        descriptors: dict[str, Descriptor] = {}
        if features:
            descriptors[FEATURES] = parse_method(features, Descriptor, "features")
            options[FEATURES] = as_written(descriptors[FEATURES])
        if pretrained:
            descriptors[PRETRAINED] = Pretrained(name=pretrained)
        request = cls(network, machine, filters=learner, descriptors=descriptors, **plain_values)
        request._check()
        descriptors = {kind: descriptor.pinned() for kind, descriptor in descriptors.items()}
        if pretrained:
            options[PRETRAINED] = cast(Pretrained, descriptors[PRETRAINED]).name
        return replace(request, descriptors=descriptors, options=json.loads(json.dumps(options)))

    def _check(self) -> None:
        preset = presets.preset_named(self.network, self.size or 1)
        if self.size and not preset.smallest <= self.size <= presets.LARGEST_SIZE:
            raise BadValueError(
                f"The {preset.name} network takes from {preset.smallest} to "
                f"{presets.LARGEST_SIZE} pixels, not {self.size}."
                + (FINER if preset.detail_shares and self.size > presets.LARGEST_SIZE else "")
            )
        if self.detail and not preset.detail_shares:
            raise BadValueError(
                f"Small details go with the network {presets.BEST.name}, not {self.network}."
            )
        if self.detail and not SIDES[0] <= self.detail <= SIDES[1]:
            least, most = SIDES
            raise BadValueError(f"`detail` is 0, or from {least} to {most}, not {self.detail}.")
        if self.descriptors and not preset.descriptor_shares:
            what = "A pretrained network goes" if PRETRAINED in self.descriptors else "Features go"
            raise BadValueError(f"{what} with the network {presets.BEST.name}, not {self.network}.")
        finish = self.classifier.finish
        if finish != Finish(last_layer=finish.last_layer) or not self.classifier.is_levelled:
            raise BadValueError(
                f"A model cannot hold the classifier {self.classifier.method} with `centre`, "
                "`unit_diagonal` or `one_vs_one`. Use those in an experiment of the workflow."
            )

    def _filters(self, preset: Preset, size: int, coloured: bool) -> FilterMethod:
        if not isinstance(preset.filters, Kmeans):
            return self.filters or preset.filters
        views = preset.views if size >= presets.VIEWED_FROM else preset.views[:1]
        return replace(preset.filters, chroma=preset.chroma if coloured else 1.0, views=views)

    def _detail_sides(self, preset: Preset, side: float) -> tuple[int, ...]:
        if self.detail is not None:
            return (self.detail,) if self.detail else ()
        sides = presets.DETAIL_SIDES.items() if preset.detail_shares else ()
        return tuple(finer for finer, (least, most) in sides if least <= side < most)

    def recipe_for(self, images: ImageSet) -> Recipe:
        """Settle what the user left open, from the training images' number, size and channels."""
        preset = presets.preset_named(self.network, self.size or images.side)
        size = self.size or min(max(images.side, preset.sizes[0]), preset.sizes[1])
        colour = images.channels > 1 and not self.grey
        fewest, most = preset.iterated
        iterated = fewest <= (~images.is_test).sum() <= most
        steps = Preprocessing(
            resize=size,
            standardise=True,
            normalise=preset.normalise,
            colour=colour,
            separate=images.separate,
        )
        return Recipe(
            preset=preset,
            steps=steps,
            channels=images.channels if colour or images.separate else 1,
            filters=self._filters(preset, size, colour and not images.separate),
            iterations=self.iterations or (presets.ITERATIONS if iterated else 1),
            classifier=self.classifier,
            seed=self.seed,
            descriptors=self.descriptors,
            options=self.options | ({} if self.detail is None else {DETAIL: self.detail}),
            detail_sides=self._detail_sides(preset, images.square_side),
        )
