"""Lays the user's configuration over a preset, and resolves each experiment's settings."""

from collections.abc import Iterator
from functools import cache

import yaml

from stretchnet.common import WORKFLOW, Json, StretchnetError
from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.sources import sources
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import Shape, build_network, shapes
from stretchnet.pipeline.schema import checked, refuse, suggest

# Each key of an experiment that names an entry of another table.
REFERENCES = {
    "dataset": "datasets",
    "network": "networks",
    "filters": "filters",
    "classifier": "classifiers",
}


@cache
def _preset(name: str) -> Json:
    return yaml.safe_load((WORKFLOW / "presets" / f"{name}.yaml").read_bytes())


def _overlay(base: Json, changes: Json) -> Json:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = _overlay(base[key], value or {})
        merged[key] = value
    return merged


def image_shape(dataset: Json) -> Shape:
    return Preprocessing(**dataset["preprocess"]).output_shape(sources()[dataset["source"]].shape)


def _unknown_names(settings: Json) -> Iterator[str]:
    experiments = settings["experiments"]
    uses = [
        (key, name, sources()) for key in ("accept_unverified", "mirrors") for name in settings[key]
    ]
    uses += [
        (f"datasets.{n}.source", d["source"], sources()) for n, d in settings["datasets"].items()
    ]
    for name, row in experiments.items():
        uses += [(f"experiments.{name}.{k}", row[k], settings[t]) for k, t in REFERENCES.items()]
    for name, figure in settings["figures"].items():
        uses += [(f"figures.{name}", shown, experiments) for shown in figure.get("experiments", [])]
    for name, members in settings["targets"].items():
        uses += [
            (f"targets.{name}", member, experiments | settings["figures"]) for member in members
        ]
    for place, name, known in uses:
        if name not in known:
            yield f"{place}: {name!r} is unknown. {suggest(name, known)}"


def _dataset_problems(dataset: Json) -> Iterator[str]:
    source, steps, split = sources()[dataset["source"]], dataset["preprocess"], dataset["split"]
    if source.reader == "folders" and "resize" not in steps:
        yield f"preprocess.resize: {source.title} needs it, since its images differ in size."
    if min(image_shape(dataset)) < 1:
        yield f"preprocess.resize: normalising needs more than {2 * WINDOW_RADIUS} pixels."
    if not source.images[1] and "train_per_class" not in split:
        yield f"split.train_per_class: {source.title} needs it, since it has no test set."
    if split["validation_per_class"] >= split.get("train_per_class", float("inf")):
        yield "split.validation_per_class: it must be less than train_per_class."


def _misfits(settings: Json) -> Iterator[str]:
    for name, dataset in settings["datasets"].items():
        yield from (f"datasets.{name}.{problem}" for problem in _dataset_problems(dataset))
    for name in settings["experiments"].keys() & settings["figures"].keys():
        yield f"figures.{name}: an experiment has that name too."
    for name, row in settings["experiments"].items():
        network = settings["networks"][row["network"]]
        try:
            shapes(build_network(network), image_shape(settings["datasets"][row["dataset"]]))
        except StretchnetError as error:
            yield f"experiments.{name}: {error}."
        if network and settings["filters"][row["filters"]]["centre"]:
            yield f"experiments.{name}: `centre` in its filters needs a network with no stages."


def load_settings(config: Json) -> Json:
    preset = checked({"preset": config.get("preset")})["preset"]
    settings = checked(_overlay(_preset(preset), config))
    refuse(_unknown_names(settings))
    refuse(_misfits(settings))
    for table, keys in ("experiments", ("draws", "iterations")), ("classifiers", ("c_grid",)):
        for entry in settings[table].values():
            entry.update({key: settings[key] for key in keys if key in settings})
    return settings


def filter_settings(entry: Json, convolutional: bool) -> Json:
    """An entry of `filters`, less the keys that have no effect."""
    unused = {"centre" if convolutional else "patches"}
    used = entry.keys() if entry["method"] == "rbm" else {"method", "centre"}
    return {key: entry[key] for key in sorted(used - unused)}


def resolve(settings: Json, experiment: str) -> Json:
    """Everything that decides the result of one draw of an experiment."""
    row = settings["experiments"][experiment]
    resolved = {key: settings[table][row[key]] for key, table in REFERENCES.items()}
    resolved["filters"] = filter_settings(resolved["filters"], bool(resolved["network"]))
    if resolved["network"]:
        resolved["iterations"] = row["iterations"]
        resolved["curve"] = sorted({t for t in row["curve"] if t < row["iterations"]})
    return {"seed": settings["seed"], **resolved}


def changed_keys(before: Json, after: Json) -> Iterator[str]:
    for key in sorted(before.keys() | after.keys()):
        old, new = before.get(key), after.get(key)
        if isinstance(old, dict) and isinstance(new, dict):
            yield from (f"{key}.{inner}" for inner in changed_keys(old, new))
        elif old != new:
            yield key
