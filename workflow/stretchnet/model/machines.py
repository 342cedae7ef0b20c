"""Fits a classifier to a kernel, and scores it on training images that it was not fitted to."""

import logging
from collections.abc import Sequence

import numpy as np

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.classifiers.machines import Machine
from stretchnet.classifiers.metrics import scores
from stretchnet.classifiers.ridge import Ridge
from stretchnet.common import Array
from stretchnet.data.dealing import VALIDATION_PARTS, deal
from stretchnet.kernels.matrices import Kernel
from stretchnet.model.choosing import Examples, left_out_decisions
from stretchnet.model.levelling import calibrate
from stretchnet.model.recipe import METRIC
from stretchnet.seeds import stream

MOST_TRIED = 2000  # Leave-one-out takes no more images, as its time grows with their cube.
log = logging.getLogger(__name__)


def fit_machines(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, grid: Sequence[float]
) -> list[Machine]:
    """One for each C. Row i of its weights belongs to the kernel's image i."""
    problem, machines = examples.problem(kernel), []
    for c, solution in zip(grid, classifier.solve_grid(problem, grid), strict=True):
        if not solution.converged:
            log.warning("The solver did not converge at C = %g.", c)
        weights = np.zeros((examples.rows.max() + 1, len(solution.intercepts)))
        weights[examples.rows] = solution.weights / problem.scale
        machines.append(Machine(weights, solution.intercepts, solution.converged))
    return machines


def validated_c(kernel: Kernel, examples: Examples, classifier: KernelClassifier) -> float:
    """The smallest C that does best on the held-out images. With none, it is the middle one."""
    held, grid = examples[examples.held_out], classifier.c_grid
    if len(grid) == 1 or not len(held.rows):
        return grid[len(grid) // 2]
    machines = fit_machines(kernel, examples[~examples.held_out], classifier, grid)
    answers = (machine.decisions(kernel, held.rows).argmax(axis=1) for machine in machines)
    return grid[np.argmax([scores(held.labels, predicted)[METRIC] for predicted in answers])]


def _folded(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, c: float
) -> tuple[Examples, Array]:
    """Leaves out one part after another, until enough images have a score.

    A class that lies wholly in one part stays in training, and gets no score.
    """
    labels, classes = examples.labels, examples.labels.max() + 1
    parts = deal(labels, examples.groups, VALIDATION_PARTS, stream("folds", 0))
    decisions, scored = np.zeros((len(labels), classes)), np.zeros(len(labels), bool)
    for part in range(VALIDATION_PARTS):
        trained = np.bincount(labels[parts != part], minlength=classes) > 0
        held = (parts == part) & ~np.isin(examples.groups, examples.groups[~trained[labels]])
        if held.any() and scored.sum() < MOST_TRIED:
            (machine,) = fit_machines(kernel, examples[~held], classifier, [c])
            decisions[held] = machine.decisions(kernel, examples.rows[held])
            scored |= held
    return examples[scored], decisions[scored]


def fit_levelled(
    kernel: Kernel, examples: Examples, classifier: KernelClassifier, c: float
) -> tuple[Machine, float]:
    """The machine in whose decisions all classes weigh the same, and its sharpness."""
    if isinstance(classifier, Ridge) and len(examples.rows) <= MOST_TRIED:
        scored, decisions = (
            examples,
            left_out_decisions(examples.problem(kernel), examples.groups, c),
        )
    else:
        scored, decisions = _folded(kernel, examples, classifier, c)
    offsets, sharpness = calibrate(decisions, scored.labels, scored.groups, scored.weights)
    (machine,) = fit_machines(kernel, examples, classifier, [c])
    machine.intercepts = machine.intercepts + offsets
    return machine, sharpness
