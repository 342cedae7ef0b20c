"""The control: how often the 95% interval covers chance, when real images get random labels."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from stretchnet.classifiers.intervals import Outcomes
from stretchnet.common import Array
from stretchnet.datasets.group_splits import dealt_split
from stretchnet.datasets.grouping import groups_in_classes
from stretchnet.datasets.splits import Protocol
from stretchnet.estimator.describing import Described, describe_images
from stretchnet.estimator.inputs import image_set
from stretchnet.estimator.recipe import Recipe, Request
from stretchnet.estimator.training import examples_among, train
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.reading import Reading
from stretchnet.images.specimens.finding import Likeness, specimens_of
from stretchnet.progress import silently

SUBSETS, LABELLINGS = 10, 20


def _outcomes(described: Described, recipe: Recipe, labels: Array, groups: Array) -> Outcomes:
    """As `evaluate` tests the method, without its baselines and its page."""
    predicted, no_test_set = np.empty_like(labels), np.zeros(len(labels), bool)
    for draw in range(min(Protocol.test_parts, groups.max() + 1)):
        split = dealt_split(labels, no_test_set, groups, Protocol(), recipe.seed, draw)
        examples = examples_among(split.train, labels, groups, recipe.seed)
        trained, kernel = train(described, examples, recipe)
        predicted[split.test] = trained.machine.decisions(kernel, split.test).argmax(axis=1)
    return Outcomes(np.arange(len(labels)), labels, predicted, crossed=True)


def _trials(
    table: pd.DataFrame, classes: int, grouped: bool, rng: np.random.Generator
) -> Iterator[tuple[float, list[float]]]:
    """The score and the interval of each labelling that `evaluate` would not refuse."""
    everything = np.arange(len(table))
    images = image_set(list(map(Path, table["path"])), everything, Reading())
    recipe = Request.of().recipe_for(images)
    with silently():
        described = describe_images(FeatureCache.of(images), recipe, everything)
        likeness = Likeness.of(images, grouped)
    specimens = np.unique(table["group"], return_inverse=True)[1]
    namings = [images.digests, specimens] if grouped else [images.digests]
    for _ in range(LABELLINGS):
        labels = (rng.permutation(specimens.max() + 1) % classes)[specimens]
        groups = specimens_of(namings, likeness.pairs(labels)).together(images.is_test).groups
        if groups_in_classes(labels, groups, classes).min() >= 3:
            outcomes = _outcomes(described, recipe, labels, groups)
            yield outcomes.balanced_accuracy(), outcomes.interval(groups)


def control(
    table: pd.DataFrame, specimens: int, classes: int = 2, grouped: bool = False
) -> Iterator[tuple[str, float]]:
    """Each of that many `specimens` gets a random label. The table's `group` names them.

    The method is told them only if `grouped`.
    """
    rng = np.random.default_rng(0)
    trials: list[tuple[float, list[float]]] = []
    table = table if "group" in table else table.assign(group=table["path"].astype(str))
    for _ in range(SUBSETS):
        chosen = rng.choice(sorted(set(table["group"])), specimens, replace=False)
        trials += _trials(table[table["group"].isin(chosen)], classes, grouped, rng)
    chance = 100 / classes
    yield "trials", len(trials)
    yield "mean score", float(np.mean([score for score, _ in trials]))
    yield "covered", 100 * float(np.mean([low <= chance <= high for _, (low, high) in trials]))
    yield "above chance", 100 * float(np.mean([low > chance for _, (low, _) in trials]))
