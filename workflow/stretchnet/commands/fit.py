"""`stretchnet fit`: run the rules as far as the classifier, and gather their files in a model."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from stretchnet.classifiers.selection import load_model
from stretchnet.commands.training import OURS, Task, describe, prepare, write_config
from stretchnet.commands.workflow import run_rules, working_in
from stretchnet.common import StretchnetError
from stretchnet.files import load_bundle
from stretchnet.filters.stretch import Basis, draw_weights
from stretchnet.model.fitted import Extractor, Model
from stretchnet.model.storage import is_model, save_model
from stretchnet.network.stages import build_network
from stretchnet.pipeline.plan import Plan

JOB = {"experiment": OURS, "draw": 0}


def _gather(task: Task, plan: Plan, iterations: int) -> tuple[Model, float]:
    """The model, and its C."""
    fitted = load_model(Path(plan.file(plan.MODEL, JOB)))
    machine, basis = fitted.final, Basis(**load_bundle(Path(plan.file(plan.FILTERS, JOB)))[1])
    network, steps, used = (
        build_network(task.recipe.stages),
        task.recipe.steps,
        machine.weights.any(axis=1),
    )
    weights = [draw_weights(basis, network, (plan.seed, 0, t + 1)) for t in range(iterations)]
    extractor = Extractor(steps, 3 if steps.colour else 1, network, weights)
    support = np.empty((used.sum(), iterations, extractor.width), np.float32)
    for t in range(iterations):
        _, shard = load_bundle(Path(plan.file(plan.SHARD, JOB | {"iteration": t + 1})))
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
            plan.file(plan.SHARD, JOB | {"iteration": t + 1}) for t in range(options.iterations)
        ]
        run_rules(
            [plan.file(plan.MODEL, JOB), plan.file(plan.FILTERS, JOB), *shards], options.cores, lock
        )
        model, c = _gather(task, plan, options.iterations)
        save_model(
            model, describe(task, options) | {"images": len(task.survey.entries), "c": c}, path
        )
    print(
        f"Wrote {path} ({path.stat().st_size / 1e6:.0f} MB). "
        "It holds features of the training images, so share it only as you would them."
    )
