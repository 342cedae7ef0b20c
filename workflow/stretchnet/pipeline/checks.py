"""What the schema cannot check: that names refer to something, and that entries fit together."""

from collections import Counter
from collections.abc import Iterable, Iterator

from stretchnet.common import Json, StretchnetError
from stretchnet.data.sources import sources
from stretchnet.data.survey import source_of
from stretchnet.filters.peers import PEERS
from stretchnet.network.coding import coded_shapes, coding_stages, is_coding
from stretchnet.network.layers import WINDOW_RADIUS
from stretchnet.network.stages import build_network, shapes
from stretchnet.pipeline.experiments import CODING_KEYS, image_shape, resolve
from stretchnet.pipeline.schema import schema, suggest
from stretchnet.pipeline.searches import REFERENCES

THEORY = ("vectors", "theorems", "bound")  # The kinds of figure that `check_theorems` supplies.


def unknown_names(settings: Json) -> Iterator[str]:
    experiments = settings["experiments"]
    uses: list[tuple[str, str, Iterable[str]]] = []
    for key in "accept_unverified", "mirrors":
        uses += [(key, name, sources()) for name in settings[key]]
    for name, dataset in settings["datasets"].items():
        if "path" not in dataset:
            uses.append((f"datasets.{name}.source", dataset.get("source"), sources()))
    for name, row in experiments.items():
        uses += [
            (f"experiments.{name}.{k}", row[k], settings[t])
            for k, t in REFERENCES.items()
            if k in row
        ]
    for name, search in settings["searches"].items():
        uses.append((f"searches.{name}.experiment", search["experiment"], experiments))
        if row := experiments.get(search["experiment"]):
            changes = [*search["held"].items(), *((search["setting"], v) for v in search["values"])]
            for key, value in changes:
                if "." in key:
                    uses.append((f"searches.{name}", key.split(".")[0], row.keys() & REFERENCES))
                elif key in REFERENCES:
                    uses.append((f"searches.{name}", value, settings[REFERENCES[key]]))
    for name, figure in settings["figures"].items():
        for key in "experiments", "searches":
            uses += [(f"figures.{name}", shown, settings[key]) for shown in figure[key]]
    targets = [*experiments, *settings["searches"], *settings["figures"]]
    for name, members in settings["targets"].items():
        uses += [(f"targets.{name}", member, targets) for member in members]
        targets = [*targets, name]
    for place, name, known in uses:
        if name not in known:
            yield f"{place}: {name!r} is unknown. {suggest(name, known)}"


def _dataset_problems(dataset: Json) -> Iterator[str]:
    source, steps, split = source_of(dataset), dataset["preprocess"], dataset["split"]
    if source.reader == "folders" and "resize" not in steps:
        yield f"preprocess.resize: {source.title} needs it, since its images may differ in size."
    if min(image_shape(dataset)) < 1:
        yield f"preprocess.resize: normalising needs more than {2 * WINDOW_RADIUS} pixels."
    if "path" not in dataset and "validation_per_class" not in split:
        yield f"split.validation_per_class: {source.title} needs it."
    if "path" not in dataset and "test_parts" in split:
        yield "split.test_parts: it is for your own images, with `path`."
    if "path" not in dataset and not source.images[1] and "train_per_class" not in split:
        yield f"split.train_per_class: {source.title} needs it, since it has no test set."
    if split.get("validation_per_class", 1) >= split.get("train_per_class", float("inf")):
        yield "split.validation_per_class: it must be less than train_per_class."


def _stageless_problems(resolved: Json) -> Iterator[str]:
    """Of an unstretched experiment whose network has no stages."""
    filters = resolved["filters"]
    if "refinement" in resolved:
        if filters.get("hidden") != "sigmoid":
            yield "refinement with no stages is of a belief network: an rbm with `hidden: sigmoid`."
    elif resolved["classifier"]["method"] != "linear_svm" or "scale" in filters:
        yield "with no stages, `stretch: false` needs a refinement, or linear_svm and a matrix A."


def _classifier_problems(resolved: Json) -> Iterator[str]:
    classifier, refined = resolved["classifier"], "refinement" in resolved
    method, pyramid = classifier["method"], "pyramid_words" in classifier
    if refined and not (method == "logistic" and len(classifier["c_grid"]) == 1):
        yield "refinement needs a logistic classifier with one value in `c_grid`."
    if "hidden_units" in classifier and not refined:
        yield "`hidden_units` needs a refinement."
    if pyramid and not (method in ("svm", "ridge") and resolved["network"]):
        yield "`pyramid_words` needs svm or ridge, and a network with stages."
    finite = method == "linear_svm"
    if finite and resolved["network"]:
        yield "linear_svm needs a network with no stages. Use svm with `last_layer: linear`."
    if ("width" in resolved) != (finite and resolved.get("stretch", True)):
        yield "`width` goes with linear_svm on a stretched network, and each needs the other."
    if "activation" in resolved and not finite:
        yield "`activation` needs linear_svm."
    if "balanced" in classifier and method not in ("svm", "ridge"):
        yield "`balanced` needs svm or ridge."
    if "leave_one_out" in classifier and (method, classifier["scheme"]) != ("ridge", "one_vs_rest"):
        yield "`leave_one_out` needs ridge, with `scheme: one_vs_rest`."
    if pyramid or method not in ("svm", "ridge"):
        kernels_only = classifier.keys() & {"centre", "unit_diagonal", "last_layer"}
        kernels_only |= resolved.keys() & {"folds"} | resolved["filters"].keys() & {"standardise"}
        yield from (
            f"`{key}` needs svm or ridge, without `pyramid_words`." for key in sorted(kernels_only)
        )


def _block_problems(resolved: Json) -> Iterator[str]:
    if "iterations" not in resolved:
        yield "`blocks` needs a stretched network with stages."
    if resolved.get("curve"):
        yield "`blocks` takes no `curve`. Add an experiment for each T: they share their features."
    if resolved["filters"].get("standardise") and not is_coding(resolved["network"]):
        yield "`blocks` cannot `standardise`, since no job sees all the images."


def _network_problems(network: list[Json]) -> Iterator[str]:
    """A stage with `cells` and one without are of two kinds, each with its own keys."""
    if len({"cells" in stage for stage in network}) > 1:
        yield "all its stages need `cells`, or none."
    known = schema()["properties"]["networks"]["additionalProperties"]["items"]["properties"]
    for stage in network:
        given = {key for key, value in stage.items() if value != known[key].get("default")}
        coding = "cells" in stage
        for key in sorted(given - {*CODING_KEYS} if coding else given & {"rank", "threshold"}):
            yield f"`{key}` is for a stage {'without' if coding else 'with'} `cells`."


def _beyond_problems(resolved: Json) -> Iterator[str]:
    """Of our own recipe, and of its peers."""
    method = resolved["filters"]["method"]
    if is_coding(resolved["network"]) != (method == "kmeans"):
        yield "stages with `cells` go with kmeans filters, and each needs the other."
    if method in PEERS and resolved["network"]:
        yield f"{method} needs a network with no stages."
    plain = resolved.get("stretch", True) and resolved["classifier"]["method"] in ("svm", "ridge")
    if method in (*PEERS, "kmeans") and not plain:
        yield f"{method} needs svm or ridge, and takes no `stretch: false`."


def _experiment_problems(resolved: Json, filters: Json) -> Iterator[str]:
    """`filters` is the experiment's entry, with the keys that have no effect too."""
    network, classifier = resolved["network"], resolved["classifier"]
    try:
        if is_coding(network):
            coded_shapes(coding_stages(network), image_shape(resolved["dataset"]))
        else:
            shapes(build_network(network), image_shape(resolved["dataset"]))
    except StretchnetError as error:
        yield f"{error}."
    yield from _beyond_problems(resolved)
    if not resolved.get("stretch", True):
        yield from () if network else _stageless_problems(resolved)
    elif (
        filters["method"] in ("random", "gabor")
        or classifier["method"] == "logistic"
        or "pyramid_words" in classifier
        or "refinement" in resolved
    ):
        yield "its filters, classifier or refinement need `stretch: false`."
    yield from _classifier_problems(resolved)
    yield from _block_problems(resolved) if "blocks" in resolved else ()
    staged = ["later_weights"] + ["standardise"] * (filters["method"] not in PEERS)
    for key in ("centre", "rectify", "later_units") if network else staged:
        if filters.get(key):
            yield f"`{key}` in its filters needs a network with {'no ' * bool(network)}stages."
    if "later_units" in filters and "refinement" not in resolved:
        yield "`later_units` in its filters needs a refinement."


def _figure_problems(figure: Json, settings: Json) -> Iterator[str]:
    kind, rows = figure["kind"], [settings["experiments"][name] for name in figure["experiments"]]
    needed = {"differences": "pairs", "searches": "searches"}.get(kind, "experiments")
    if kind not in THEORY and not figure[needed]:
        yield f"its kind needs `{needed}`."
    unstretched = kind in ("training_size", "refinement", "stimuli", "stage", "examples")
    if unstretched and any(row["stretch"] for row in rows):
        yield "its kind needs experiments with `stretch: false`."
    staged = kind in ("training_size", "stimuli", "stage", "architecture")
    if staged and not all(settings["networks"][row["network"]] for row in rows):
        yield "its kind needs experiments whose networks have stages."
    if staged and any(is_coding(settings["networks"][row["network"]]) for row in rows):
        yield "its kind cannot show stages with `cells`."


def misfits(settings: Json) -> Iterator[str]:
    for name, dataset in settings["datasets"].items():
        yield from (f"datasets.{name}.{problem}" for problem in _dataset_problems(dataset))
    names = Counter(
        name for table in ("experiments", "searches", "figures") for name in settings[table]
    )
    yield from (f"{name}: two targets have this name." for name, n in names.items() if n > 1)
    for name, figure in settings["figures"].items():
        yield from (f"figures.{name}: {problem}" for problem in _figure_problems(figure, settings))
    unsound = set()
    for name, network in settings["networks"].items():
        for problem in _network_problems(network):
            unsound.add(name)
            yield f"networks.{name}: {problem}"
    for name, row in settings["experiments"].items():
        if row["network"] in unsound:
            continue
        problems = _experiment_problems(
            resolve(settings, name), settings["filters"][row["filters"]]
        )
        yield from (f"experiments.{name}: {problem}" for problem in problems)
