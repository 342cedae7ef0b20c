"""The entries of a configuration that name others: experiments and searches."""

from dataclasses import field
from typing import Annotated, TypeAlias

from annotated_types import Ge, Le, Len

from stretchnet.extractors.dense import Activation
from stretchnet.parsing import limits
from stretchnet.settings import Count, Settings

Draws: TypeAlias = Annotated[int, Ge(1), Le(limits.MOST_DRAWS)]
Iterations: TypeAlias = Annotated[int, Ge(1), Le(limits.MOST_ITERATIONS)]
# Each key of a row that names an entry of another table.
REFERENCES = {
    "dataset": "datasets",
    "network": "networks",
    "filters": "filters",
    "classifier": "classifiers",
    "refinement": "refinements",
}


class Row(Settings):
    """An experiment. Each is a target, and ends in a record."""

    dataset: str
    """A key of `datasets`."""
    network: str
    """A key of `networks`."""
    filters: str
    """A key of `filters`."""
    classifier: str
    """A key of `classifiers`."""
    stretch: bool = True
    """Whether to stretch the filters, or to use one set of them as it is."""
    refinement: str | None = None
    """A key of `refinements`, for a network that is not stretched."""
    draws: Draws = 1
    """The number of repeats, each with its own split and random weights."""
    iterations: Iterations = 1
    """The number of shards to average, T. Only a stretched network with stages has them."""
    curve: tuple[Count, ...] = ()
    """Smaller values of T to score as well, with the C that was chosen at the full T."""
    folds: Annotated[int, Ge(0), Le(limits.MOST_FOLDS)] = 0
    """The number of subsets of the training images to fit and score a kernel's classifier on as
    well. They are the data set's official folds, or else random fifths."""
    blocks: Annotated[int, Ge(1), Le(limits.MOST_BLOCKS)] = 1
    """Deal the images into this many blocks, and keep the kernel on disk. With an `iterative` ridge
    or the `scheme` `one_vs_one`, no job then holds it whole. Aim for 10,000 training images a
    block."""
    keep_shards: bool = True
    """Keep the shards once they are averaged, so that raising T needs only the new ones. They stay
    if any experiment that shares them keeps them."""
    width: Count | None = None
    """With no stages, stretch to this finite L."""
    activation: Activation = "relu"
    """The f of the 2014 paper's equation 2, for a finite `width` or for A itself."""


class Search(Settings):
    """Each is a target that tries values of one setting, on validation images alone."""

    experiment: str
    """The experiment to vary."""
    setting: str
    """Such as `filters.sparsity`, `filters` or `iterations`. `network.maps` is that key in every
    stage. Stages are numbered from 0, so `network.1.maps` is that key in the second stage alone."""
    values: Annotated[tuple[str, ...], Len(1, limits.MOST_VALUES)]
    """The values to try. The others are compared with the first."""
    held: dict[str, str] = field(default_factory=dict)
    """Other settings to change for all the values, such as fewer epochs."""
    draws: Draws = 1
    """The number of draws for each value."""
