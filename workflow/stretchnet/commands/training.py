"""What `evaluate` and `fit` share: from their options to the workflow's configuration."""

import sys
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import yaml

from stretchnet.common import Json, StretchnetError
from stretchnet.data.survey import Collection, Survey, survey
from stretchnet.files import load_bundle, write_text
from stretchnet.kernels.features import iteration_of
from stretchnet.model.fitted import Extractor
from stretchnet.model.recipe import Recipe, choose_recipe, classifier_entry
from stretchnet.pipeline.plan import Plan

OURS = "stretched"  # The name of the experiment, and of each of its entries.
ENTRIES = "dataset", "network", "filters", "classifier"
FIRST = {"experiment": OURS, "draw": 0}


class Task(NamedTuple):
    survey: Survey
    recipe: Recipe
    config: Json


def refuse_inside(output: Path, data: Path) -> None:
    if data.is_dir() and output.resolve().is_relative_to(data.resolve()):
        raise StretchnetError(
            f"{output} is inside DATA, where it would be taken for a class. Put it elsewhere."
        )


def prepare(options: Namespace, tested: bool) -> Task:
    """Check the options and every image, and say what was found."""
    choose_recipe(options.network, options.size, 1, False)  # A bad size is known at once.
    split: Json = {"exclude": []} | ({} if tested else {"test_parts": 0})
    dataset = {
        "path": str(options.data),
        "skip_unreadable": options.skip_unreadable,
        "split": split,
    }
    found = survey(Collection.of(dataset))
    side, _, channels = found.source.shape
    recipe = choose_recipe(options.network, options.size, side, channels > 1 and not options.grey)
    for note in found.notes:
        print(f"Note: {note}", file=sys.stderr)
    method = f"the {recipe.name} network, at {recipe.steps.resize} pixels"
    method += ", in colour" if recipe.steps.colour else ", in grey"
    print(
        f"{len(found.entries):,} images in {len(found.classes)} classes: {method}.", file=sys.stderr
    )
    entries = dict.fromkeys(ENTRIES, OURS)
    config = {
        "preset": "empty",
        "seed": options.seed,
        "memory_mb": options.memory_mb,
        "datasets": {OURS: dataset | {"preprocess": asdict(recipe.steps), "metric": "recall"}},
        "networks": {OURS: recipe.stages},
        "filters": {OURS: recipe.filters},
        "classifiers": {OURS: classifier_entry(options.classifier)},
        "experiments": {OURS: entries | {"iterations": options.iterations}},
    }
    return Task(found, recipe, config)


def write_config(config: Json) -> Plan:
    """In the current folder, where the workflow reads it."""
    write_text(Path("config.yaml"), yaml.safe_dump(config))
    return Plan(config)


def filter_files(plan: Plan, iterations: int) -> list[str]:
    """The first split's, for each iteration. A stretched network has the same one for all."""
    return [plan.filters({**FIRST, "iteration": t + 1}) for t in range(iterations)]


def load_extractor(task: Task, plan: Plan, iterations: int) -> Extractor:
    recipe, channels = task.recipe, 3 if task.recipe.steps.colour else 1
    extractor = Extractor(recipe.steps, channels, [])
    extractor.iterations = [
        iteration_of(
            recipe.stages,
            recipe.filters,
            load_bundle(Path(file))[1],
            (plan.seed, 0, t),
            extractor.shape,
        )
        for t, file in enumerate(filter_files(plan, iterations), 1)
    ]
    return extractor


def describe(task: Task, options: Namespace) -> Json:
    """The settings, for people."""
    return {
        "network": task.recipe.name,
        "size": task.recipe.steps.resize,
        "colour": task.recipe.steps.colour,
        **{key: getattr(options, key) for key in ("iterations", "classifier", "seed")},
    }
