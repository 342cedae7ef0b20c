"""Chooses C on training images, then refits on all of them.

The rules, the commands and the estimators all train through this module.
"""

import logging
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stretchnet.classifiers.base import Classifier
from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.classifiers.levelling import LeftOut, calibrate
from stretchnet.classifiers.metrics import scores, weighted_accuracy
from stretchnet.classifiers.ridge import Ridge
from stretchnet.common import Array, Arrays, Json
from stretchnet.datasets.group_splits import VALIDATION_PARTS, deal
from stretchnet.kernels.matrices import Kernel, LinearKernel
from stretchnet.seeds import stream

MOST_LEFT_OUT = 2000  # The time of leaving out each group grows with the cube of the images.
FITS = ("before_refit", "final")
log = logging.getLogger(__name__)


def fit_grid(
    kernel: Kernel | LinearKernel, examples: Examples, classifier: Classifier, grid: list[float]
) -> list[Any]:
    """Fit a machine for each C of a rising `grid`, and log any that did not converge."""
    arguments = kernel, examples.labels, examples.rows, grid
    if isinstance(classifier, KernelClassifier):
        machines = classifier.fit(*arguments, examples.weights)
    else:
        machines = classifier.fit(*arguments)
    for c, machine in zip(grid, machines, strict=True):
        if not machine.converged:
            log.warning("The solver did not converge at C = %g within `max_steps`.", c)
    return machines


def left_out_error(kernel: Kernel, examples: Examples, c: float) -> float:
    """Return ridge's squared error on groups that are left out, with all classes weighing the same.

    It tells close candidates apart better than a count of mistakes does.
    """
    ridge = Ridge(balanced=True)
    problem = ridge.problem(kernel, examples.labels, examples.rows, examples.weights)
    (decisions,) = ridge.left_out_decisions(kernel, examples, [c])
    errors = np.sum((decisions - problem.targets) ** 2, axis=1)
    return float(np.average(errors, weights=problem.shares))


class Validation(NamedTuple):
    """Each value of C, with its score on images that its machine was not fitted to."""

    scores: dict[float, float]
    machines: dict[float, Any]  # Those fitted without the held-out images, if there were any.

    @property
    def best(self) -> float:
        """This is the smallest of the values of C that score highest."""
        return max(self.scores, key=self.scores.__getitem__)


def validate(
    kernel: Any,
    examples: Examples,
    classifier: Classifier,
    metric: str,
    class_sizes: Array | None = None,
) -> Validation:
    """Score each C of the classifier's grid by the `metric`, which is "accuracy" or "recall".

    With `class_sizes`, the score is the accuracy to expect of classes of those sizes.
    """
    grid = sorted(set(classifier.c_grid))
    rows = examples.rows
    machines = {}
    if isinstance(classifier, Ridge) and classifier.leave_one_out:
        validating = rows
        decisions = classifier.left_out_decisions(kernel, examples, grid)
        guesses = [each.argmax(axis=1) for each in decisions]
    else:
        validating = rows[examples.held_out[rows]]
        fitting = examples.only(rows[~examples.held_out[rows]])
        machines = dict(zip(grid, fit_grid(kernel, fitting, classifier, grid), strict=True))
        guesses = [each.predict(kernel, examples.labels, validating) for each in machines.values()]
    truth = examples.labels[validating]
    if class_sizes is None:
        results = [scores(truth, predicted)[metric] for predicted in guesses]
    else:
        results = [weighted_accuracy(truth, predicted, class_sizes) for predicted in guesses]
    return Validation(dict(zip(grid, results, strict=True)), machines)


def _cross_validated(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, c: float
) -> tuple[Array, Array]:
    """Return some of the rows, and the (rows, classes) scores that they get when left out.

    One part after another is left out, until enough images have a score. A class that lies wholly
    in one part stays in training.
    """
    rows = examples.rows
    if isinstance(classifier, Ridge) and len(rows) <= MOST_LEFT_OUT:
        return rows, classifier.left_out_decisions(kernel, examples, [c])[0]
    labels = examples.labels[rows]
    groups = examples.groups[rows]
    classes = labels.max() + 1
    parts = deal(labels, groups, VALIDATION_PARTS, stream("folds", 0))
    decisions = np.zeros((len(rows), classes))
    scored = np.zeros(len(rows), bool)
    for part in range(VALIDATION_PARTS):
        trained = np.bincount(labels[parts != part], minlength=classes) > 0
        held = (parts == part) & ~np.isin(groups, groups[~trained[labels]])
        if held.any() and scored.sum() < MOST_LEFT_OUT:
            (machine,) = fit_grid(kernel, examples.only(rows[~held]), classifier, [c])
            decisions[held] = machine.decisions(kernel, rows[held])
            scored |= held
    return rows[scored], decisions[scored]


def fit_final(
    kernel: Any, examples: Examples, classifier: Classifier, c: float
) -> tuple[Any, LeftOut | None]:
    """Fit one machine to all the examples.

    A `balanced` classifier is levelled, so that all classes weigh the same in its decisions. The
    second result then has the levelled scores that examples got when they were left out.
    """
    (machine,) = fit_grid(kernel, examples, classifier, [c])
    if not (isinstance(classifier, KernelClassifier) and classifier.is_levelled):
        return machine, None
    rows, decisions = _cross_validated(kernel, examples, classifier, c)
    labels = examples.labels[rows]
    groups = examples.groups[rows]
    offsets, sharpness = calibrate(decisions, labels, groups, examples.weights[rows])
    machine.intercepts = machine.intercepts + offsets
    return machine, LeftOut(rows, labels, groups, decisions + offsets, sharpness)


@dataclass
class Fitted:
    """`selection` holds the chosen `c`, each C's `validation` score, and `converged`."""

    selection: Json
    before_refit: Any  # A Machine or a LinearMachine.
    final: Any

    def arrays(self) -> Arrays:
        """Return both machines' weights and intercepts, by name."""
        parts = ("weights", "intercepts")
        return {
            f"{fit}_{part}": getattr(getattr(self, fit), part) for fit in FITS for part in parts
        }

    @classmethod
    def restored(cls, classifier: Classifier, selection: Json, arrays: Arrays) -> "Fitted":
        """Rebuild it from what `arrays` gave."""
        parts = ((arrays[f"{fit}_weights"], arrays[f"{fit}_intercepts"]) for fit in FITS)
        return cls(selection, *(classifier.machine(*part) for part in parts))


def select_and_refit(
    kernel: Kernel | LinearKernel,
    labels: Array,
    held_out: Array,
    classifier: Classifier,
    metric: str,
    *,
    rows: Array | None = None,
    groups: Array | None = None,
    class_sizes: Array | None = None,
    refit: bool = True,
) -> Fitted:
    """Validate and refit, and keep all that a record reports of it.

    `labels`, `held_out` and `groups` have an entry for each training image. Only the kernel's
    training rows are read, or just `rows`.
    """
    examples = Examples.of(labels, held_out, groups)
    if rows is not None:
        examples = examples.only(rows)
    validation = validate(kernel, examples, classifier, metric, class_sizes)
    best = validation.best
    fitting = examples.only(examples.rows[~held_out[examples.rows]])
    before_refit = validation.machines.get(best) or fit_grid(kernel, fitting, classifier, [best])[0]
    final = fit_final(kernel, examples, classifier, best)[0] if refit else before_refit
    unfinished = [c for c, machine in validation.machines.items() if not machine.converged]
    selection = {
        "c": best,
        "converged": bool(final.converged),
        "validation": [
            {"c": c, "score": score, "converged": c not in unfinished}
            for c, score in validation.scores.items()
        ],
    }
    return Fitted(selection, before_refit, final)
