"""Loads what the workflow has computed for an experiment, as ordinary arrays and tables.

Each function takes an experiment's name and a draw, which counts from 0. `directory` is the folder
that the workflow ran in. The run's settings are read from its config.yaml, unless `config` gives
them in that file's place, such as `{"preset": "paper"}` or the `config` of a `module`.
"""

from collections.abc import Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from stretchnet.classifiers.kernel import KernelClassifier
from stretchnet.common import Array, Arrays, BadValueError, Json
from stretchnet.config.file import read_config
from stretchnet.config.loading import overlay
from stretchnet.config.locating import SHIPPED, config_file
from stretchnet.datasets.splits import load_split
from stretchnet.files import load_bundle
from stretchnet.kernels import matrices
from stretchnet.kernels.last_layers.linear import Linear
from stretchnet.pipeline.plan import Plan
from stretchnet.records.record import load_record
from stretchnet.records.stated import changed_keys, stated


class KernelMatrices(NamedTuple):
    """A draw's kernel for N training and M test images, as `kernel="precomputed"` takes it."""

    train: Array  # (N, N), and symmetric.
    test: Array  # (M, N)
    train_labels: Array  # (N,), the names of the classes.
    test_labels: Array  # (M,)


def load_filters(
    experiment: str,
    draw: int = 0,
    *,
    iteration: int = 1,
    directory: str | Path = ".",
    config: Json | None = None,
) -> Arrays:
    """Return the arrays that an experiment learned before any stretching or refinement, by name.

    A stretched network has `matrix`, of shape (inputs, filters). A network that is not stretched
    has `bank0`, `bank1` and so on, each of shape (height, width, input maps, maps). Only filters
    that are learned anew in each iteration, as k-means dictionaries are, depend on `iteration`.
    """
    with _planned(experiment, directory, config) as plan:
        path = plan.learned({"experiment": experiment, "draw": draw, "iteration": iteration})
        return load_bundle(_existing(path))[1]


def load_kernel(
    experiment: str,
    draw: int = 0,
    *,
    last_layer: bool = True,
    directory: str | Path = ".",
    config: Json | None = None,
) -> KernelMatrices:
    """Return the whole kernel that an experiment's classifier was fitted on and tested with.

    Without `last_layer`, it holds the inner products to which the last layer is applied. They are
    averaged over the iterations, and centred or scaled if the classifier says so.
    """
    job = {"experiment": experiment, "draw": draw}
    with _planned(experiment, directory, config) as plan:
        classifier = plan.everything[experiment].classifier
        if not isinstance(classifier, KernelClassifier):
            raise BadValueError(f"{experiment} has no kernel: its classifier reads features.")
        if not last_layer:
            classifier = replace(classifier, last_layer=Linear())
        for block in plan.kernel_blocks(job):
            _existing(block)
        kernel = matrices.load_kernel(_existing(plan.kernel(job)), classifier.finish)
        description, split = load_split(_existing(plan.file(plan.SPLIT, job)))
        classes = np.array(description["classes"])
        train_rows = np.arange(len(split.train))
        return KernelMatrices(
            train=kernel.among(train_rows),
            test=kernel.between(split.test_rows, train_rows).astype(np.float64),
            train_labels=classes[split.train_labels],
            test_labels=classes[split.test_labels],
        )


def load_predictions(
    experiment: str, draw: int = 0, *, directory: str | Path = ".", config: Json | None = None
) -> pd.DataFrame:
    """Return a row for each test image, in the order of the rows of the kernel's `test`.

    The column `image` is its position in the data set. `label` and `predicted` name classes.
    """
    job = {"experiment": experiment, "draw": draw}
    with _planned(experiment, directory, config) as plan:
        pattern = plan.REFINED_SCORE if plan.everything[experiment].refinement else plan.SCORE
        predicted = load_bundle(_existing(plan.file(pattern, job)))[1]["predicted"]
        description, split = load_split(_existing(plan.file(plan.SPLIT, job)))
    classes = np.array(description["classes"])
    return pd.DataFrame(
        {"image": split.test, "label": classes[split.test_labels], "predicted": classes[predicted]}
    )


@contextmanager
def _planned(experiment: str, directory: str | Path, config: Json | None) -> Iterator[Plan]:
    """Work in a run's folder, and yield its plan if that is the one that made the results."""
    with chdir(directory):
        if config is None:
            plan = Plan(read_config(config_file()))
        else:
            plan = Plan(overlay(read_config(SHIPPED), config))
        if experiment not in plan.experiments:
            raise BadValueError(
                f"The preset {plan.config.preset} has no experiment {experiment}. "
                "Give `config` the settings that the run had."
            )
        record = Path(plan.RECORD.format(experiment=experiment))
        if record.exists():
            now = stated(plan.everything[experiment])
            changed = ", ".join(changed_keys(load_record(record).settings, now))
            if changed:
                raise BadValueError(
                    f"{experiment} ran with other settings of {changed}. "
                    "Give `config` the settings that the run had, or run it again."
                )
        yield plan


def _existing(path: str) -> Path:
    if not Path(path).exists():
        raise FileNotFoundError(
            f"There is no {Path(path).absolute()}. Run that draw of the experiment first, with "
            "--notemp if the file is one that is deleted once used."
        )
    return Path(path)
