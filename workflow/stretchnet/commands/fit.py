"""`stretchnet fit`: run the rules as far as the classifier, and gather their files in a model."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from stretchnet.classifiers.selection import load_model
from stretchnet.commands.training import (
    FIRST,
    Task,
    describe,
    filter_files,
    load_extractor,
    prepare,
    write_config,
)
from stretchnet.commands.workflow import run_rules, working_in
from stretchnet.common import StretchnetError
from stretchnet.files import load_bundle
from stretchnet.model.fitted import Model
from stretchnet.model.storage import is_model, save_model
from stretchnet.pipeline.plan import Plan


def _gather(task: Task, plan: Plan, iterations: int) -> tuple[Model, float]:
    """The model, and its C."""
    fitted = load_model(Path(plan.file(plan.MODEL, FIRST)))
    machine, extractor = fitted.final, load_extractor(task, plan, iterations)
    used = machine.weights.any(axis=1)
    support = np.empty((used.sum(), iterations, extractor.width), np.float32)
    for t in range(iterations):
        _, shard = load_bundle(Path(plan.file(plan.SHARD, FIRST | {"iteration": t + 1})))
        support[:, t] = shard["features"][used] / iterations**0.5
    support = support.reshape(len(support), iterations * extractor.width)
    model = Model(
        extractor, task.survey.classes, support, machine.weights[used], machine.intercepts
    )
    return model, fitted.selection["c"]


def run(options: Namespace) -> None:
    path: Path = options.model
    if path.exists() and not (path.is_file() and (is_model(path) or not path.stat().st_size)):
        raise StretchnetError(
            f"{path} exists and is not a model, so it is left alone. Name another."
        )
    with working_in(path.with_name(f".{path.name}.work"), options.keep_work) as lock:
        task = prepare(options, tested=False)
        plan = write_config(task.config | {"keep_features": True})
        shards = [
            plan.file(plan.SHARD, FIRST | {"iteration": t + 1}) for t in range(options.iterations)
        ]
        filters = dict.fromkeys(filter_files(plan, options.iterations))
        run_rules([plan.file(plan.MODEL, FIRST), *filters, *shards], options.cores, lock)
        model, c = _gather(task, plan, options.iterations)
        save_model(
            model, describe(task, options) | {"images": len(task.survey.entries), "c": c}, path
        )
    print(
        f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB). "
        "It holds features of the training images, so share it only as you would them."
    )
