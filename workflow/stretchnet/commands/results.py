"""What `evaluate` computes: the method and its baselines, on the same splits."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from stretchnet.commands.training import Task
from stretchnet.common import Array
from stretchnet.data.dealing import dealt_split
from stretchnet.data.splits import Protocol, Split
from stretchnet.kernels.matrices import Kernel
from stretchnet.model.baselines import Baselines, logistic
from stretchnet.model.choosing import Choice, Examples
from stretchnet.model.confidence import Familiar
from stretchnet.model.describing import Described, describe_images, preparations
from stretchnet.model.levelling import probabilities
from stretchnet.model.machines import fit_levelled
from stretchnet.model.parts import HISTOGRAM, PRETRAINED, FittedExtractor
from stretchnet.model.recipe import BEST
from stretchnet.model.training import kernel_of, summaries_of, train
from stretchnet.progress import progress
from stretchnet.specimens.finding import Grouping

PIXELS, RANDOM = "pixel_svm", "random_network"
LOGISTIC = {HISTOGRAM: "histogram", PRETRAINED: "pretrained_logistic"}
CURVE = 1, 2, 3, 5, 10, 20, 50


class Evaluation:
    """It holds one set of features at a time. Those that it held before are in the work folder."""

    def __init__(self, task: Task, splits: int | None) -> None:
        self.task, self.splits = task, splits
        self.baselines = Baselines(task.bench, task.method, task.survey.images.side)
        task.bench.prepared({**preparations(task.method), **self.baselines.preparations})
        self._held: dict[tuple[int, bytes], Described] = {}

    def described(self, seen: Array, draw: int) -> Described:
        if (key := (draw, seen.tobytes())) not in self._held:
            self._held.clear()
            self._held[key] = describe_images(self.task.bench, self.task.method, seen, draw)
        return self._held[key]

    def score(self, grouping: Grouping) -> "Results":
        """By default, each image is tested once."""
        labels, is_test = self.task.survey.labels, self.task.survey.is_test
        groups, left_out = grouping
        parts = 1 if is_test.any() else min(Protocol.test_parts, len(np.unique(groups)))
        splits = [
            dealt_split(labels, is_test, groups, Protocol(), self.task.method.seed, draw, left_out)
            for draw in range(self.splits or parts)
        ]
        return Results(self, splits, groups, np.flatnonzero(~is_test & ~left_out))


class _Tested(NamedTuple):
    choice: Choice
    decisions: Array
    probabilities: Array
    even_probabilities: Array  # If all classes were equally common.
    unfamiliar: Array
    curve: dict[int, Array]


class Results:
    """Arrays have a row for each of the `tested`: the first split's test images, and so on.

    `best` learns its filters once, from all images but a given test set. The other networks learn
    theirs for each split.
    """

    def __init__(
        self, evaluation: Evaluation, splits: list[Split], groups: Array, untested: Array
    ) -> None:
        self._evaluation, self._groups, self._untested = evaluation, groups, untested
        self.survey, self._method = evaluation.task.survey, evaluation.task.method
        self._once = self._method.recipe.name == BEST
        self.learned_once = self._once and not self.survey.is_test.any()
        self.splits, self.tested = splits, np.concatenate([split.test for split in splits])
        self._kernel: Callable[[int], Kernel] = lru_cache(1)(
            lambda number: kernel_of(self._described(number), self.choices[number])
        )
        self.extractor: FittedExtractor = self._described(0).extractor
        parts = list(map(self._test, progress("testing", range(len(splits)), unit="split")))
        self.choices = [part.choice for part in parts]
        self.decisions = np.concatenate([part.decisions for part in parts])
        self.probabilities = np.concatenate([part.probabilities for part in parts])
        self.even_probabilities = np.concatenate([part.even_probabilities for part in parts])
        self.unfamiliar = np.concatenate([part.unfamiliar for part in parts])
        self.predicted = self.decisions.argmax(axis=1)
        self.curve = {t: np.concatenate([part.curve[t] for part in parts]) for t in parts[0].curve}
        self.curve[self._method.iterations] = self.predicted

    def _described(self, number: int) -> Described:
        if self._once:
            return self._evaluation.described(self._untested, 0)
        return self._evaluation.described(self.splits[number].train, number)

    def _examples(self, number: int) -> Examples:
        """As `fit` would have them, if it were given the split's training images."""
        rows, labels = self.splits[number].train, self.splits[number].train_labels
        examples = Examples.of_all(
            labels, self._groups[rows], np.ones(len(rows)), self._method.seed
        )
        return replace(examples, rows=rows)

    def _decisions(self, kernel: Kernel, examples: Examples, c: float, test: Array) -> Array:
        machine, _ = fit_levelled(kernel, examples, self._method.classifier, c)
        return machine.decisions(kernel, test)

    def _test(self, number: int) -> _Tested:
        described, examples = self._described(number), self._examples(number)
        choice, kernel, machine, sharpness = train(described, examples, self._method)
        test, curve = self.splits[number].test, {}
        decisions = machine.decisions(kernel, test)
        for t in (t for t in CURVE if t < self._method.iterations):
            kernel = kernel_of(described, choice, t)
            curve[t] = self._decisions(kernel, examples, choice.c, test).argmax(axis=1)
        familiar = Familiar.of(summaries_of(described, choice, examples.rows), examples.groups)
        unfamiliar = familiar.unfamiliar(summaries_of(described, choice, test))
        chances = probabilities(decisions, sharpness, examples.mix)
        even_chances = probabilities(decisions, sharpness)
        return _Tested(choice, decisions, chances, even_chances, unfamiliar, curve)

    def baselines(self) -> dict[str, Array]:
        """Each one's predictions. They are computed anew in each call."""
        baselines, predicted = self._evaluation.baselines, defaultdict(list)
        random_kernel = lru_cache(1)(baselines.random_kernel)
        for number, split in enumerate(progress("baselines", self.splits, unit="split")):
            examples, kernel = self._examples(number), random_kernel(0 if self._once else number)
            predicted[PIXELS].append(baselines.pixel_svm(examples, split.test))
            predicted[RANDOM].append(baselines.random_network(kernel, examples, split.test))
            for kind, made in self._described(number).others.items():
                predicted[LOGISTIC[kind]].append(logistic(made.values[:, 0], examples, split.test))
        # One class for all splits: each training set's own is the one that its test set lacks.
        commonest = np.bincount(self.survey.labels[self._untested]).argmax()
        joined = {name: np.concatenate(parts) for name, parts in predicted.items()}
        return {"majority": np.full(len(self.tested), commonest)} | joined

    def refit(self, number: int, rows: Array) -> Array:
        """The decisions for a split's test images, by its choice and some of its training images.

        Each class must be among the `rows`. Calls for one split share its kernel if they adjoin.
        """
        examples = self._examples(number)
        some, c = examples[np.isin(examples.rows, rows)], self.choices[number].c
        return self._decisions(self._kernel(number), some, c, self.splits[number].test)
