"""What the schema cannot check: that names refer to something, and that entries fit together."""

from collections import Counter
from collections.abc import Iterable, Iterator

from stretchnet.common import Json, StretchnetError
from stretchnet.data.sources import sources
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import build_network, shapes
from stretchnet.pipeline.experiments import image_shape, resolve
from stretchnet.pipeline.schema import suggest
from stretchnet.pipeline.searches import REFERENCES


def unknown_names(settings: Json) -> Iterator[str]:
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


def misfits(settings: Json) -> Iterator[str]:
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
