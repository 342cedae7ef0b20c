"""Chooses C on held-out training images, then refits on all of them."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from stretchnet.classifiers.machines import Classifier, Machine, fit_machines
from stretchnet.classifiers.metrics import scores
from stretchnet.common import Array, Json
from stretchnet.files import load_bundle
from stretchnet.kernels.matrices import Kernel

log = logging.getLogger(__name__)
FITS = ("before_refit", "final")


@dataclass
class Model:
    """`selection` holds the chosen `c`, each C's `validation` score, and `converged`."""

    selection: Json
    before_refit: Machine
    final: Machine

    def arrays(self) -> dict[str, Array]:
        parts = ("weights", "intercepts")
        return {
            f"{fit}_{part}": getattr(getattr(self, fit), part) for fit in FITS for part in parts
        }


def load_model(path: Path) -> Model:
    meta, arrays = load_bundle(path)
    machines = (Machine(arrays[f"{fit}_weights"], arrays[f"{fit}_intercepts"]) for fit in FITS)
    return Model(meta["selection"], *machines)


def select_and_refit(
    kernel: Kernel, labels: Array, held_out: Array, classifier: Classifier, metric: str
) -> Model:
    """Reads training rows only. Of equally good values of C it takes the smallest."""
    grid, validation = sorted(set(classifier.c_grid)), np.flatnonzero(held_out)
    candidates = fit_machines(kernel, labels, np.flatnonzero(~held_out), classifier, grid)
    results = [
        scores(labels[validation], machine.predict(kernel, labels, validation))[metric]
        for machine in candidates
    ]
    best = int(np.argmax(results))
    (final,) = fit_machines(kernel, labels, np.arange(len(labels)), classifier, [grid[best]])
    for c, machine in zip([*grid, grid[best]], [*candidates, final], strict=True):
        if not machine.converged:
            log.warning(
                "The SVM did not converge at C = %g within `max_steps` (%d).",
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
