"""The networks that the commands and the estimators offer. A preset is data, and has no code."""

import math
from dataclasses import dataclass, replace

from stretchnet.extractors.coded import Kmeans
from stretchnet.extractors.symmetry import SYMMETRIES
from stretchnet.filters.learner import FilterMethod
from stretchnet.filters.rbm import Rbm
from stretchnet.network.coding import CodingStage
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import Stage, smallest_input
from stretchnet.network.views import View

ITERATIONS = 3
LARGEST_SIZE = 512
VIEWED_FROM = 96  # Pixels. It is the smallest size that views were tried on.
# The finer scales of small details that are tried, each for images whose area is that of a square
# with a side in its range.
DETAIL_SIDES = {160: (64, 213), 320: (213, math.inf), 640: (576, math.inf), 1280: (1152, math.inf)}


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A network, and the candidates among which training chooses."""

    name: str
    stages: tuple[Stage | CodingStage, ...]
    filters: FilterMethod
    sizes: tuple[int, int]  # By default, an image's longer side is scaled to lie within these.
    smallest: int  # The least size that the network can take.
    normalise: bool = False  # Whether local contrast is normalised first.
    chroma: float = 1  # The share of an image's colour that our recipe sees.
    views: tuple[View, ...] = (View(),)  # The iterations of large images take these in turn.
    iterated: tuple[float, float] = (0, math.inf)  # Other numbers of images get one iteration.
    # With `symmetries`, the outputs are standardised, once for each. Without, they are left alone.
    symmetries: tuple[str, ...] = ()
    # The shares that each further kind may take of the average so far, if it takes any.
    detail_shares: tuple[float, ...] = ()
    histogram_shares: tuple[float, ...] = ()
    unlabelled_histogram_share: float = 0  # It is taken where there are no labels to choose by.
    descriptor_shares: tuple[float, ...] = ()  # Without any, it takes no further features.


# The narrow form of our own recipe, as the paper preset has it.
BEYOND = Preset(
    name="beyond",
    stages=(
        CodingStage(maps=32, size=4, cells=32, rank=32, floor=0.3),
        CodingStage(maps=512, size=3, cells=5, threshold=0.1),
    ),
    filters=Kmeans(patches=20_000),
    sizes=(28, 160),  # Those that it was tried on.
    smallest=8,
    chroma=0.3,
    symmetries=("none",),
)
BEST = replace(
    BEYOND,
    name="best",
    filters=Kmeans(patches=20_000, rounded=True),
    # The first view is plain, since a model file has its stages.
    views=(View(), View(zoom=0.6, fill=True), View(zoom=1.3, fill=True, grey=True)),
    # With fewer images, more iterations gain nothing. With more, they take much memory.
    iterated=(1000, 10_000),
    symmetries=tuple(SYMMETRIES),
    detail_shares=(0.5, 0.9),
    histogram_shares=(0.25, 0.5, 0.8),
    unlabelled_histogram_share=0.25,
    descriptor_shares=(0.5, 0.8),
)
# A sixth of the paper preset's training, which is plenty for 64 filters that are then mixed.
RBM = Rbm(patches=30_000, epochs=5, learning_rate=0.005, largest_step=0.03)


def _stretched(name: str, size: int, first: Stage, pool_size: int, pool_stride: int) -> Preset:
    """Return the 2014 paper's kind of network, whose second stage has that pooling.

    The first stage keeps the positive part, as abs would confuse opposite colours.
    """
    second = replace(
        first,
        maps=4 * first.maps,
        fan_in=min(30, first.maps // 2),
        rectifier="abs",
        pool_size=pool_size,
        pool_stride=pool_stride,
    )
    normalise = size > 32  # Smaller images cannot spare their edges.
    smallest = smallest_input((first, second)) + (2 * WINDOW_RADIUS if normalise else 0)
    return Preset(
        name=name,
        stages=(first, second),
        filters=RBM,
        sizes=(size, size),
        smallest=smallest,
        normalise=normalise,
    )


# By the longest side of the images that each suits. All end in maps of 4x4, and `medium` has the
# sizes of the 2014 paper's network for STL-10.
STRETCHED = {
    44: _stretched("tiny", 32, Stage(maps=32, size=5, pool_size=4, pool_stride=2), 3, 2),
    75: _stretched("small", 56, Stage(maps=64, size=5, pool_size=4, pool_stride=2), 5, 4),
    112: _stretched("medium", 96, Stage(maps=64, size=9, pool_size=8, pool_stride=3), 5, 4),
    math.inf: _stretched("large", 128, Stage(maps=64, size=7, pool_size=9, pool_stride=5), 7, 3),
}
PRESETS = {preset.name: preset for preset in (BEST, BEYOND, *STRETCHED.values())}
AUTO = "auto"
CHOICES = (*PRESETS, AUTO)


def preset_named(name: str, side: int) -> Preset:
    """Return that preset. `auto` is the stretched network that suits images of that longer side."""
    if name == AUTO:
        return next(preset for suits, preset in STRETCHED.items() if side <= suits)
    return PRESETS[name]
