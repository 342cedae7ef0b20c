"""Resolves the names in an experiment's row to the settings that decide its result."""

from collections.abc import Iterator
from dataclasses import fields

from stretchnet.common import Json
from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.survey import source_of
from stretchnet.filters.peers import PEERS
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Shape
from stretchnet.pipeline.searches import REFERENCES

_STRETCHED = ["centre", "rectify", "later_weights", "standardise"]
_LEARNED = [*_STRETCHED, "units", "patches", "minibatch"]
_RBM = ["visible", "hidden", "input_scale", "biases", "later_units", "largest_step"]
FILTER_KEYS = {
    "identity": _STRETCHED,
    "rbm": [*_LEARNED, *_RBM, "epochs", "learning_rate", "momentum", "weight_decay"],
    "psd": [*_LEARNED, "later_patches", "sparsity", "step_size"],
    "random": ["scale", "bias_scale", "standardise"],
    "gabor": ["scale", "standardise"],
    "kmeans": ["patches", "rounds", "whiten", "power", "standardise", "mirror", "chroma"],
    **{peer: ["grid", "standardise"] for peer in PEERS},
}
CODING_KEYS = [field.name for field in fields(CodingStage)]


def image_shape(dataset: Json) -> Shape:
    return Preprocessing(**dataset["preprocess"]).output_shape(source_of(dataset).shape)


def filter_settings(entry: Json, convolutional: bool) -> Json:
    """An entry of `filters`, less the keys that have no effect."""
    unused = "centre" if convolutional else "patches" if entry["method"] == "rbm" else None
    return {
        key: entry[key]
        for key in sorted(["method", *FILTER_KEYS[entry["method"]]])
        if key != unused and key in entry
    }


def network_settings(entry: list[Json]) -> list[Json]:
    """An entry of `networks`, less the keys that have no effect."""
    return [
        {key: stage[key] for key in CODING_KEYS if key in stage} if "cells" in stage else stage
        for stage in entry
    ]


def resolve(settings: Json, experiment: str) -> Json:
    """Everything that decides the result of one draw of an experiment."""
    row = settings["experiments"][experiment]
    resolved = {key: settings[table][row[key]] for key, table in REFERENCES.items() if key in row}
    resolved["network"] = network_settings(resolved["network"])
    resolved["filters"] = filter_settings(resolved["filters"], bool(resolved["network"]))
    resolved |= {key: row[key] for key in ("folds", "blocks", "width", "activation") if key in row}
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
