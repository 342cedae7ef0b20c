"""From features and labels to a model. The commands and the estimators all train here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.levelling import LeftOut
from stretchnet.classifiers.machines import Machine
from stretchnet.classifiers.ridge import Ridge
from stretchnet.classifiers.selection import fit_final, validate
from stretchnet.common import Array, StretchnetError
from stretchnet.datasets.group_splits import hold_out
from stretchnet.estimator.choosing import Choice, Part, choose
from stretchnet.estimator.confidence import Familiar, Summaries
from stretchnet.estimator.describing import Described, describe_images
from stretchnet.estimator.features import Features
from stretchnet.estimator.goals import Goal, left_out_scores
from stretchnet.estimator.model import Mixture, Model
from stretchnet.estimator.packing import Packed
from stretchnet.estimator.recipe import HISTOGRAM, NETWORK, Recipe
from stretchnet.images.feature_cache import PIECE, FeatureCache
from stretchnet.images.image_set import ImageSet
from stretchnet.kernels.matrices import Kernel
from stretchnet.kernels.tiles import pieces
from stretchnet.seeds import stream

METRIC = "recall"
PACKED_ABOVE = 50e6  # The bytes of training images' features that a model keeps as they are.


def examples_among(
    rows: Array, labels: Array, groups: Array, seed: int, weights: Array | None = None
) -> Examples:
    """Return the images `rows`, with about a fifth of them held out in whole groups.

    The other arrays have an entry for every image, and the labels of the others are not kept. None
    is held out if each group has a class to itself.
    """
    known = np.zeros_like(labels)
    known[rows] = labels[rows]
    held_out = np.zeros(len(labels), bool)
    with suppress(StretchnetError):
        held_out[rows] = hold_out(labels[rows], groups[rows], stream("dealt", seed, 0))
    return Examples.of(known, held_out, groups, weights).only(rows)


class Trained(NamedTuple):
    """What training gives, before it is made into a model."""

    choice: Choice
    machine: Machine
    left_out: LeftOut


def kernel_of(
    described: Described, choice: Choice, recipe: Recipe, iterations: int | None = None
) -> Kernel:
    """Return the kernel among all the described images, after the first iterations or all."""
    return choice.kernel(lambda *form: described.features(*form).whole_shard(iterations), recipe)


def train(described: Described, examples: Examples, recipe: Recipe) -> tuple[Trained, Kernel]:
    """Choose the average and C, and fit the classifier to all the examples."""
    classifier = recipe.classifier
    choice = choose(described, examples, recipe)
    kernel = kernel_of(described, choice, recipe)
    has_choice_of_c = len(classifier.c_grid) > 1 and examples.held_out.any()
    if has_choice_of_c and not isinstance(classifier, Ridge):
        choice = choice._replace(c=validate(kernel, examples, classifier, METRIC).best)
    machine, left_out = fit_final(kernel, examples, classifier, choice.c)
    return Trained(choice, machine, cast(LeftOut, left_out)), kernel


def _kept(described: Described, choice: Choice) -> dict[str, Features]:
    """Return the chosen features, and always the histogram, which tells the unfamiliar too."""
    kinds = [kind for kind in described.kinds if kind in {HISTOGRAM, *choice.shares}]
    return {kind: described.features(kind, choice.forms.get(kind)) for kind in kinds}


def summaries_of(described: Described, choice: Choice, rows: Array) -> Summaries:
    """Return what `Familiar` compares, for those images."""
    kept = _kept(described, choice).items()
    summaries = {kind: made.summaries[rows] for kind, made in kept if made.fitted.tells_unfamiliar}
    return Summaries(summaries, described.contrasts[rows])


def mixture_of(described: Described, choice: Choice, images: ImageSet, recipe: Recipe) -> Mixture:
    """Return what takes a new image to the chosen features."""
    fitted = {kind: made.fitted for kind, made in _kept(described, choice).items()}
    return Mixture(images.reader(recipe.channels), fitted, choice.shares)


class Joined:
    """Some images' features as a mixture joins them, which are made when they are asked for."""

    def __init__(self, described: Described, choice: Choice, mixture: Mixture, rows: Array) -> None:
        self._features = _kept(described, choice)
        self._mixture = mixture
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, span: slice) -> Array:
        rows = self._rows[span]
        kinds = self._mixture.shares
        return self._mixture.joined(
            {kind: self._features[kind].side_by_side(rows) for kind in kinds}
        )


def _support(joined: Joined, mixture: Mixture, weights: Array, recipe: Recipe) -> Array | Packed:
    """Return the features that a model keeps. Standardised ones are kept in fewer bits."""
    standardised = bool(recipe.preset.symmetries)
    support = np.empty((len(joined), mixture.length), np.float16 if standardised else np.float32)
    for span in pieces(len(joined), PIECE):
        support[span] = joined[span]
    if not standardised or support.nbytes <= PACKED_ABOVE:
        return support
    slope = recipe.classifier.finish.last_layer.slope()
    return Packed.of(support, mixture.own_length, slope * weights)


def fit_mixture(
    images: ImageSet, cache: FeatureCache, examples: Examples | None, recipe: Recipe
) -> tuple[Mixture, str]:
    """Fit the features alone, and say what was chosen. Without `examples`, no label is needed."""
    if examples is None:
        recipe = replace(recipe, detail_sides=())
    described = describe_images(cache, recipe, np.arange(len(images)))
    if examples is None:
        histogram = Part("", recipe.preset.unlabelled_histogram_share)
        choice = Choice.of({NETWORK: Part("none", 1), HISTOGRAM: histogram})
    else:
        choice = choose(described, examples, recipe)
    return mixture_of(described, choice, images, recipe), choice.words()


def model_of(
    images: ImageSet,
    described: Described,
    examples: Examples,
    recipe: Recipe,
    classes: Sequence[str],
    goal: Goal | None = None,
) -> tuple[Model, LeftOut]:
    """Fit a model to the described examples, and return it with their scores when left out."""
    (choice, machine, left_out), _ = train(described, examples, recipe)
    mixture = mixture_of(described, choice, images, recipe)
    used = np.flatnonzero(machine.weights.any(axis=1))
    weights = machine.weights[used]
    catch = goal.catch(left_out, classes) if goal else None
    grid = recipe.classifier.c_grid
    outcome = {
        "fixed_c": grid[0] if len(grid) == 1 else None,
        "images": len(examples.rows),
        "side": images.side,
        "c": choice.c,
        "chosen": choice.words(),
        "left_out": left_out_scores(left_out, catch, classes),
    } | ({"catch": goal} if goal else {})
    summaries = summaries_of(described, choice, examples.rows)
    model = Model(
        **vars(mixture),
        last_layer=recipe.classifier.finish.last_layer,
        classes=classes,
        support=_support(Joined(described, choice, mixture, used), mixture, weights, recipe),
        weights=weights,
        intercepts=machine.intercepts,
        sharpness=left_out.sharpness,
        mix=examples.mix,
        familiar=Familiar.of(summaries, examples.groups[examples.rows]),
        catch=catch,
        training=recipe.settings() | outcome,
    )
    return model, left_out


def fit_model(
    images: ImageSet,
    cache: FeatureCache,
    examples: Examples,
    recipe: Recipe,
    classes: Sequence[str],
    goal: Goal | None = None,
) -> tuple[Model, LeftOut]:
    """Describe the `images`, which the `cache` holds, and return `model_of` them."""
    if goal:
        goal.check(examples.labels, examples.groups, classes)
    described = describe_images(cache, recipe, examples.rows)
    return model_of(images, described, examples, recipe, classes, goal)
