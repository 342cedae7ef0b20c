"""The settings that the commands and the estimators train with."""

from dataclasses import replace
from typing import Final, NamedTuple, cast

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import BadValueError, Json
from stretchnet.data.image_set import ImageSet
from stretchnet.data.preprocess import Preprocessing
from stretchnet.experiment import stretched_extractor
from stretchnet.extractors.base import IteratedExtractor
from stretchnet.extractors.coded import Kmeans
from stretchnet.extractors.pretrained import Pretrained, backbone
from stretchnet.filters.learner import BasisLearner, FilterMethod
from stretchnet.filters.rbm import Rbm
from stretchnet.kernels.matrices import Finish
from stretchnet.methods import methods_of
from stretchnet.network.coding import CodingStage
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import Stage, smallest_input
from stretchnet.network.views import View

ITERATIONS = 3
BEST = "best"
# With fewer training images, more iterations gain `best` nothing. With more, they take much memory.
ITERATED_FROM, ITERATED_TO = 1000, 10_000
CLASSIFIER = "ridge"
METRIC: Final = "recall"
LARGEST_SIZE = 512
# A sixth of the paper preset's training, which is plenty for 64 filters that are then mixed.
RBM = Rbm(patches=30_000, epochs=5, learning_rate=0.005, largest_step=0.03)
BEYOND = "beyond"
# The narrow form of our own recipe, as the paper preset has it.
CODED = (
    CodingStage(maps=32, size=4, cells=32, rank=32, floor=0.3),
    CodingStage(maps=512, size=3, cells=5, threshold=0.1),
)
KMEANS = Kmeans(patches=20_000, standardise=True)
CHROMA = 0.3
CODED_SIZES = 28, 160  # Images are scaled only if they are outside the sizes that it was tried on.
SMALLEST_CODED = 8
# The iterations of `best` take these in turn. The first is plain: a model file has its stages.
VIEWS = View(), View(zoom=0.6, fill=True), View(zoom=1.3, fill=True, grey=True)
VIEWED_FROM = 96  # Pixels. It is the smallest size that such views were tried on.


class _Design(NamedTuple):
    suits: float  # Images whose longer side is up to this.
    size: int  # What that side is scaled to.
    stages: tuple[Stage, Stage]


def _stages(
    maps: int, size: int, first: tuple[int, int], second: tuple[int, int]
) -> tuple[Stage, Stage]:
    """`first` and `second` are each pool's size and stride.

    The first stage keeps the positive part, as abs would confuse opposite colours.
    """
    stage = Stage(maps=maps, size=size, pool_size=first[0], pool_stride=first[1])
    later = replace(stage, maps=4 * maps, fan_in=min(30, maps // 2), rectifier="abs")
    return stage, replace(later, pool_size=second[0], pool_stride=second[1])


# Each ends in maps of 4x4. `medium` has the sizes of the 2014 paper's network for STL-10.
NETWORKS = {
    "tiny": _Design(44, 32, _stages(32, 5, (4, 2), (3, 2))),
    "small": _Design(75, 56, _stages(64, 5, (4, 2), (5, 4))),
    "medium": _Design(112, 96, _stages(64, 9, (8, 3), (5, 4))),
    "large": _Design(float("inf"), 128, _stages(64, 7, (9, 5), (7, 3))),
}
CHOICES = (BEST, BEYOND, "auto", *NETWORKS)


class Recipe(NamedTuple):
    name: str
    steps: Preprocessing
    stages: tuple[Stage | CodingStage, ...]
    filters: FilterMethod

    @property
    def extractor(self) -> IteratedExtractor:
        return cast(IteratedExtractor, stretched_extractor(self.stages, self.filters))


class Method(NamedTuple):
    """All that decides a model, but for the images."""

    recipe: Recipe
    channels: int
    iterations: int
    classifier: KernelClassifier
    seed: int
    pretrained: Pretrained | None = None

    def settings(self) -> Json:
        """For people."""
        return {
            "network": self.recipe.name,
            "size": self.recipe.steps.resize,
            "colour": self.recipe.steps.colour,
            "iterations": self.iterations,
            "classifier": self.classifier.method,
            "seed": self.seed,
        } | ({"pretrained": self.pretrained.name} if self.pretrained else {})

    def fixed(self) -> Json:
        """The settings that only an estimator can change."""
        grid, filters = self.classifier.c_grid, self.recipe.filters
        return {
            "fixed_c": grid[0] if len(grid) == 1 else None,
            "filters": filters.method if isinstance(filters, BasisLearner) else None,
        }


def default_iterations(network: str, images: int) -> int:
    """For that many training images."""
    return ITERATIONS if network != BEST or ITERATED_FROM <= images <= ITERATED_TO else 1


def pinned_pretrained(name: str | None, network: str) -> Pretrained | None:
    """Fetch and load it, so that a wrong name is known before any work."""
    if name is None:
        return None
    if network != BEST:
        raise BadValueError(f"A pretrained network goes with the network {BEST}, not {network}.")
    pretrained = Pretrained(name=name).pinned()
    backbone(pretrained)
    return pretrained


def filter_learners() -> dict[str, BasisLearner]:
    """Each method that can be stretched, with the settings that it has here."""
    return {name: method() for name, method in methods_of(BasisLearner).items()} | {"rbm": RBM}


def classifiers() -> dict[str, KernelClassifier]:
    """Each classifier on a kernel, with all classes weighing the same."""
    return {name: method(balanced=True) for name, method in methods_of(KernelClassifier).items()}


def _steps(network: str, size: int, smallest: int, normalise: bool, colour: bool) -> Preprocessing:
    if not smallest <= size <= LARGEST_SIZE:
        raise BadValueError(
            f"The {network} network takes from {smallest} to {LARGEST_SIZE} pixels, not {size}."
        )
    return Preprocessing(resize=size, standardise=True, normalise=normalise, colour=colour)


def choose_recipe(
    network: str,
    size: int | None,
    side: int,
    colour: bool,
    filters: str = "rbm",
    separate: bool = False,
) -> Recipe:
    """`side` is the images' typical longer side, and `size` what the user wants it scaled to.

    `separate` channels are measurements, and not red, green and blue.
    """
    if network in (BEST, BEYOND):
        low, high = CODED_SIZES
        size = size or min(max(side, low), high)
        steps = _steps(network, size, SMALLEST_CODED, False, colour)
        chroma = CHROMA if colour and not separate else 1.0
        # `best` standardises the outputs itself, once for each symmetry.
        kmeans = replace(KMEANS, chroma=chroma, standardise=network == BEYOND)
        if network == BEST and size >= VIEWED_FROM:
            kmeans = replace(kmeans, views=VIEWS)
        return Recipe(network, replace(steps, separate=separate), CODED, kmeans)
    if network == "auto":
        network = next(name for name, design in NETWORKS.items() if (size or side) <= design.suits)
    design = NETWORKS[network]
    normalise = network != "tiny"  # Such images cannot spare their edges.
    smallest = smallest_input(design.stages) + (2 * WINDOW_RADIUS if normalise else 0)
    steps = _steps(network, size or design.size, smallest, normalise, colour)
    return Recipe(
        network, replace(steps, separate=separate), design.stages, filter_learners()[filters]
    )


class Wishes(NamedTuple):
    """What a user asks for, through a command's options or an estimator's parameters."""

    network: str = BEST
    size: int | None = None
    grey: bool = False
    iterations: int | None = None
    classifier: str = CLASSIFIER
    seed: int = 0
    pretrained: Pretrained | None = None
    filters: str = "rbm"
    c: float | None = None

    def _classifier(self) -> KernelClassifier:
        classifier = classifiers()[self.classifier]
        if classifier.finish != Finish() or classifier.scheme != "one_vs_rest":
            raise BadValueError(
                f"The classifier {self.classifier} has a last layer or a scheme of its own, which "
                "a model cannot hold. Use it in an experiment of the workflow."
            )
        return classifier if self.c is None else replace(classifier, c_grid=(self.c,))

    def method_for(self, images: ImageSet) -> Method:
        colour = images.channels > 1 and not self.grey
        sizes = self.size, images.side
        recipe = choose_recipe(self.network, *sizes, colour, self.filters, images.separate)
        return Method(
            recipe,
            images.channels if colour or images.separate else 1,
            self.iterations or default_iterations(recipe.name, int((~images.is_test).sum())),
            self._classifier(),
            self.seed,
            self.pretrained,
        )
