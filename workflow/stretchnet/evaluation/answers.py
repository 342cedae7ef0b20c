"""What `evaluate` computes: the method and its baselines, on the same splits."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.levelling import probabilities
from stretchnet.classifiers.selection import fit_final
from stretchnet.common import Array
from stretchnet.datasets.group_splits import dealt_split
from stretchnet.datasets.splits import Protocol, Split
from stretchnet.estimator.choosing import open_forms
from stretchnet.estimator.confidence import Familiar
from stretchnet.estimator.describing import Described, describe_images
from stretchnet.estimator.evidence import Scorer
from stretchnet.estimator.recipe import HISTOGRAM
from stretchnet.estimator.training import (
    Joined,
    Trained,
    examples_among,
    kernel_of,
    mixture_of,
    summaries_of,
    train,
)
from stretchnet.evaluation.baselines import Baselines, logistic
from stretchnet.evaluation.task import Task
from stretchnet.extractors.pooling import MAP_SIDE
from stretchnet.images.specimens.finding import Grouping
from stretchnet.kernels.matrices import Kernel
from stretchnet.parallel import Result, each
from stretchnet.progress import progress

CURVE = 1, 2, 3, 5, 10, 20, 50  # The numbers of iterations to score as well.


class Evaluation:
    """The features of a task's images, which all its splits share.

    They are learned once, with no labels, from all the images that may be trained on.
    """

    def __init__(self, task: Task, splits: int | None) -> None:
        self.task = task
        self.splits = splits
        self.baselines = Baselines(task.cache, task.recipe, task.survey.images.side)
        is_test = task.survey.is_test
        self.trainable = np.flatnonzero(~is_test & ~task.specimens.together(is_test).left_out)
        self.described: Described = describe_images(task.cache, task.recipe, self.trainable)

    def score(self, grouping: Grouping) -> "Answers":
        """Train and test on each split. By default, each image is tested once."""
        labels = self.task.survey.labels
        is_test = self.task.survey.is_test
        groups, left_out = grouping
        parts = 1 if is_test.any() else min(Protocol.test_parts, len(np.unique(groups)))
        splits = [
            dealt_split(labels, is_test, groups, Protocol(), self.task.recipe.seed, draw, left_out)
            for draw in range(self.splits or parts)
        ]
        return Answers(self, splits, groups)


class _Tested(NamedTuple):
    trained: Trained
    decisions: Array
    probabilities: Array
    even_probabilities: Array  # If all classes were equally common.
    unfamiliar: Array
    curve: dict[int, Array]


class Answers:
    """The results of all splits. Its arrays have a row for each of the `tested`, split by split."""

    def __init__(self, evaluation: Evaluation, splits: list[Split], groups: Array) -> None:
        self._evaluation = evaluation
        self._groups = groups
        self._recipe = recipe = evaluation.task.recipe
        self.described = evaluation.described
        self.survey = evaluation.task.survey
        self.splits = splits
        self.tested = np.concatenate([split.test for split in splits])
        for split in splits:  # Described here, the images can have all the threads.
            forms = open_forms(self.described, self.examples(split.train), recipe)
            for kind, names in forms.items():
                for form in names:
                    self.described.features(kind, form).whole_shard()
        parts = self.for_each_split("testing", lambda number: self._test(splits[number]))
        self.trained = [part.trained for part in parts]
        self.choices = [trained.choice for trained in self.trained]
        self.split_of = np.repeat(range(len(splits)), [len(split.test) for split in splits])
        self.decisions = np.concatenate([part.decisions for part in parts])
        self.probabilities = np.concatenate([part.probabilities for part in parts])
        self.even_probabilities = np.concatenate([part.even_probabilities for part in parts])
        self.unfamiliar = np.concatenate([part.unfamiliar for part in parts])
        self.predicted = self.decisions.argmax(axis=1)
        self.curve = {t: np.concatenate([part.curve[t] for part in parts]) for t in parts[0].curve}
        self.curve[self._recipe.iterations] = self.predicted

    def for_each_split(self, label: str, work: Callable[[int], Result]) -> list[Result]:
        """Do the work for each split's number, on as many threads as there are."""
        numbers = range(len(self.splits))
        return list(progress(label, each(work, numbers), total=len(numbers), unit="split"))

    def examples(self, rows: Array) -> Examples:
        """Return those images as the examples that `fit` would make of them."""
        return examples_among(rows, self.survey.labels, self._groups, self._recipe.seed)

    def _decisions(self, kernel: Kernel, examples: Examples, c: float, test: Array) -> Array:
        machine, _ = fit_final(kernel, examples, self._recipe.classifier, c)
        return machine.decisions(kernel, test)

    def _test(self, split: Split) -> _Tested:
        described = self.described
        examples = self.examples(split.train)
        trained, kernel = train(described, examples, self._recipe)
        choice, machine, left_out = trained
        sharpness = left_out.sharpness
        decisions = machine.decisions(kernel, split.test)
        curve = {}
        for t in (t for t in CURVE if t < self._recipe.iterations):
            kernel = kernel_of(described, choice, self._recipe, t)
            curve[t] = self._decisions(kernel, examples, choice.c, split.test).argmax(axis=1)
        known = summaries_of(described, choice, split.train)
        familiar = Familiar.of(known, self._groups[split.train])
        return _Tested(
            trained=trained,
            decisions=decisions,
            probabilities=probabilities(decisions, sharpness, examples.mix),
            even_probabilities=probabilities(decisions, sharpness),
            unfamiliar=familiar.unfamiliar(summaries_of(described, choice, split.test)),
            curve=curve,
        )

    def _baselines_of_split(self, number: int) -> dict[str, Array]:
        baselines = self._evaluation.baselines
        test = self.splits[number].test
        examples = self.examples(self.splits[number].train)
        predicted = {
            "pixel_svm": baselines.pixel_svm(examples, test),
            "random_network": baselines.random_network(examples, test),
        }
        for kind in HISTOGRAM, *self._recipe.descriptors:
            name = kind if kind == HISTOGRAM else f"{kind}_logistic"
            predicted[name] = logistic(self.described.features(kind).values[0], examples, test)
        return predicted

    def baselines(self) -> dict[str, Array]:
        """Return each baseline's predictions. They are computed anew in each call."""
        parts = self.for_each_split("baselines", self._baselines_of_split)
        # One class for all splits: each training set's own is the one that its test set lacks.
        commonest = np.bincount(self.survey.labels[self._evaluation.trainable]).argmax()
        joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return {"majority": np.full(len(self.tested), commonest)} | joined

    def refits(self, number: int, row_sets: Iterable[Array]) -> list[Array]:
        """Return a split's test images' decisions, by its choice and each set of training images.

        Each class must be in every set.
        """
        choice = self.choices[number]
        kernel = kernel_of(self.described, choice, self._recipe)
        test = self.splits[number].test
        return [self._decisions(kernel, self.examples(rows), choice.c, test) for rows in row_sets]

    def evidence(self, rows: Array, labels: Array) -> Array:
        """Return the maps of those rows of the tested, for those labels, by their own splits."""
        images = self.survey.images
        maps = np.empty((len(rows), MAP_SIDE, MAP_SIDE), np.float32)
        for number in np.unique(self.split_of[rows]):
            own = self.split_of[rows] == number
            choice, machine, _ = self.trained[number]
            mixture = mixture_of(self.described, choice, images, self._recipe)
            train = self.splits[number].train
            tested = self.tested[rows[own]]
            support, joined = (
                Joined(self.described, choice, mixture, it) for it in (train, tested)
            )
            last_layer = self._recipe.classifier.finish.last_layer
            scorer = Scorer(last_layer, support, machine.weights[train])
            contributions = scorer.contributions(joined[:], labels[own])
            maps[own] = mixture.maps(map(images.pixels, tested), contributions)
        return maps
