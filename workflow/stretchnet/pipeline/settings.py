"""Lays the user's configuration over a preset, and resolves each experiment's settings."""

import fnmatch
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain

import yaml

from stretchnet.common import WORKFLOW, Json, StretchnetError
from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.sources import sources
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import Shape, build_network, shapes
from stretchnet.pipeline.schema import checked, refuse, suggest
from stretchnet.pipeline.searches import REFERENCES, with_trials

_RBM_KEYS = ["visible", "epochs", "learning_rate", "momentum", "weight_decay"]
FILTER_KEYS = {
    "identity": ["centre"],
    "rbm": ["centre", "units", "patches", "minibatch", *_RBM_KEYS],
    "psd": ["centre", "units", "patches", "minibatch", "later_patches", "sparsity", "step_size"],
    "random": ["scale"],
    "gabor": ["scale"],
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


def _expand_patterns(settings: Json) -> None:
    """Replace each `*` pattern by the names that it matches. One that matches none stays."""
    everything = [*settings["experiments"], *settings["searches"], *settings["figures"]]
    lists = [
        (figure["experiments"], settings["experiments"]) for figure in settings["figures"].values()
    ]
    for names, known in lists + [(members, everything) for members in settings["targets"].values()]:
        matches = (fnmatch.filter(known, name) or [name] for name in names)
        names[:] = dict.fromkeys(chain.from_iterable(matches))


def _unknown_names(settings: Json) -> Iterator[str]:
    experiments = settings["experiments"]
    uses: list[tuple[str, str, Iterable[str]]] = []
    for key in "accept_unverified", "mirrors":
        uses += [(key, name, sources()) for name in settings[key]]
    for name, dataset in settings["datasets"].items():
        uses.append((f"datasets.{name}.source", dataset["source"], sources()))
    for name, row in experiments.items():
        uses += [
            (f"experiments.{name}.{k}", row[k], settings[t])
            for k, t in REFERENCES.items()
            if k in row
        ]
    for name, search in settings["searches"].items():
        uses.append((f"searches.{name}.experiment", search["experiment"], experiments))
        if row := experiments.get(search["experiment"]):
            keys = [search["setting"], *search["held"]]
            uses += [
                (f"searches.{name}", key.split(".")[0], row.keys() & REFERENCES) for key in keys
            ]
    for name, figure in settings["figures"].items():
        uses += [(f"figures.{name}", shown, experiments) for shown in figure["experiments"]]
    targets = [*experiments, *settings["searches"], *settings["figures"]]
    for name, members in settings["targets"].items():
        uses += [(f"targets.{name}", member, targets) for member in members]
        targets = [*targets, name]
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


def _experiment_problems(resolved: Json) -> Iterator[str]:
    network, method, classifier = (
        resolved["network"],
        resolved["filters"]["method"],
        resolved["classifier"],
    )
    try:
        shapes(build_network(network), image_shape(resolved["dataset"]))
    except StretchnetError as error:
        yield f"{error}."
    logistic, pyramid = classifier["method"] == "logistic", "pyramid_words" in classifier
    if resolved.get("stretch", True):
        if method in ("random", "gabor") or logistic or pyramid or "refinement" in resolved:
            yield "its filters, classifier or refinement need `stretch: false`."
    elif not network or method in ("rbm", "identity") or logistic == pyramid:
        yield (
            "`stretch: false` needs a network with stages; random, psd or gabor filters; and "
            "either a logistic classifier or one with `pyramid_words`."
        )
    if "refinement" in resolved and not (logistic and len(classifier["c_grid"]) == 1):
        yield "refinement needs a logistic classifier with one value in `c_grid`."
    if "hidden_units" in classifier and "refinement" not in resolved:
        yield "`hidden_units` needs a refinement."


def _misfits(settings: Json) -> Iterator[str]:
    for name, dataset in settings["datasets"].items():
        yield from (f"datasets.{name}.{problem}" for problem in _dataset_problems(dataset))
    names = Counter(
        name for table in ("experiments", "searches", "figures") for name in settings[table]
    )
    yield from (f"{name}: two targets have this name." for name, n in names.items() if n > 1)
    for name, figure in settings["figures"].items():
        stretched = any(
            settings["experiments"][shown]["stretch"] for shown in figure["experiments"]
        )
        if stretched and figure["kind"] in (
            "training_size",
            "refinement",
            "stimuli",
            "stage",
            "examples",
        ):
            yield f"figures.{name}: its kind needs experiments with `stretch: false`."
    for name, row in settings["experiments"].items():
        problems = list(_experiment_problems(resolve(settings, name)))
        if settings["networks"][row["network"]] and settings["filters"][row["filters"]]["centre"]:
            problems.append("`centre` in its filters needs a network with no stages.")
        yield from (f"experiments.{name}: {problem}" for problem in problems)


def _apply_shortcuts(settings: Json) -> None:
    """Let the top-level `draws`, `iterations` and `c_grid` replace the entries' own."""
    rows = settings["experiments"].values()
    fixed_c = {row["classifier"] for row in rows if "refinement" in row}
    choosing = [entry for name, entry in settings["classifiers"].items() if name not in fixed_c]
    for entry in *rows, *settings["searches"].values(), *choosing:
        shared = entry.keys() & settings.keys() & {"draws", "iterations", "c_grid"}
        entry.update({key: settings[key] for key in shared})


def load_settings(config: Json) -> Json:
    """The typed and checked settings. Their `experiments` include the searches' trials."""
    preset = checked({"preset": config.get("preset")})["preset"]
    settings = checked(_overlay(_preset(preset), config))
    _expand_patterns(settings)
    refuse(_unknown_names(settings))
    _apply_shortcuts(settings)
    settings = checked(with_trials(settings))
    refuse(_misfits(settings))
    return settings


def filter_settings(entry: Json, convolutional: bool) -> Json:
    """An entry of `filters`, less the keys that have no effect."""
    unused = "centre" if convolutional else "patches" if entry["method"] == "rbm" else None
    return {
        key: entry[key]
        for key in sorted(["method", *FILTER_KEYS[entry["method"]]])
        if key != unused
    }


def resolve(settings: Json, experiment: str) -> Json:
    """Everything that decides the result of one draw of an experiment."""
    row = settings["experiments"][experiment]
    resolved = {key: settings[table][row[key]] for key, table in REFERENCES.items() if key in row}
    resolved["filters"] = filter_settings(resolved["filters"], bool(resolved["network"]))
    if not row["stretch"]:
        resolved["stretch"] = False
    elif resolved["network"]:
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
