"""Chooses C on held-out training images, then refits on all of them."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from stretchnet.classifiers.linear_svm import fit_linear_svm
from stretchnet.classifiers.logistic import LinearMachine, fit_logistic
from stretchnet.classifiers.machines import Classifier, Machine, fit_machines, predict_left_out
from stretchnet.classifiers.metrics import scores, weighted_accuracy
from stretchnet.common import Array, Json
from stretchnet.files import load_bundle
from stretchnet.kernels.matrices import Kernel, LinearKernel

log = logging.getLogger(__name__)
FITS = ("before_refit", "final")


@dataclass
class Model:
    """`selection` holds the chosen `c`, each C's `validation` score, and `converged`."""

    selection: Json
    before_refit: Any  # A Machine or a LinearMachine.
    final: Any

    def arrays(self) -> dict[str, Array]:
        parts = ("weights", "intercepts")
        return {
            f"{fit}_{part}": getattr(getattr(self, fit), part) for fit in FITS for part in parts
        }


def load_model(path: Path) -> Model:
    meta, arrays = load_bundle(path)
    kind = LinearMachine if meta["classifier"]["method"] in ("logistic", "linear_svm") else Machine
    machines = (kind(arrays[f"{fit}_weights"], arrays[f"{fit}_intercepts"]) for fit in FITS)
    return Model(meta["selection"], *machines)


def _fit(
    kernel: Kernel | LinearKernel,
    labels: Array,
    rows: Array,
    classifier: Classifier,
    grid: list[float],
) -> list[Any]:
    if not isinstance(kernel, LinearKernel):
        return fit_machines(kernel, labels, rows, classifier, grid)
    if classifier.method == "linear_svm":
        return fit_linear_svm(kernel.features, labels, rows, grid, classifier.max_steps)
    classes = int(labels.max()) + 1
    return fit_logistic(kernel.features[rows], labels[rows], classes, grid, classifier.max_steps)


def select_and_refit(
    kernel: Kernel | LinearKernel,
    labels: Array,
    held_out: Array,
    classifier: Classifier,
    metric: str,
    *,
    rows: Array | None = None,
    class_sizes: Array | None = None,
    refit: bool = True,
) -> Model:
    """Reads training rows only, or just `rows`. Of equally good values of C it takes the smallest.

    With `class_sizes`, the validation score is the accuracy to expect of classes of those sizes.
    """
    rows = np.arange(len(labels)) if rows is None else rows
    grid, validation = sorted(set(classifier.c_grid)), rows[held_out[rows]]
    candidates = _fit(kernel, labels, rows[~held_out[rows]], classifier, grid)
    if classifier.leave_one_out and isinstance(kernel, Kernel):
        validation, guesses = rows, predict_left_out(kernel, labels, rows, classifier, grid)
    else:
        guesses = [machine.predict(kernel, labels, validation) for machine in candidates]
    results = [
        scores(labels[validation], predicted)[metric]
        if class_sizes is None
        else weighted_accuracy(labels[validation], predicted, class_sizes)
        for predicted in guesses
    ]
    best = int(np.argmax(results))
    final = _fit(kernel, labels, rows, classifier, [grid[best]])[0] if refit else candidates[best]
    for c, machine in zip([*grid, grid[best]], [*candidates, final], strict=True):
        if not machine.converged:
            log.warning(
                "The solver did not converge at C = %g within `max_steps` (%d).",
                c,
                classifier.max_steps,
            )
    selection = {
        "c": grid[best],
        "converged": bool(final.converged),
        "validation": [
            {"c": c, "score": score, "converged": bool(machine.converged)}
            for c, score, machine in zip(grid, results, candidates, strict=True)
        ],
    }
    return Model(selection, candidates[best], final)
