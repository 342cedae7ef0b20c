"""Lays the user's configuration over a preset."""

import fnmatch
from functools import cache
from itertools import chain

from stretchnet.bundled import load_bundled
from stretchnet.common import Json
from stretchnet.data.survey import OWN
from stretchnet.pipeline.checks import misfits, unknown_names
from stretchnet.pipeline.schema import checked, refuse
from stretchnet.pipeline.searches import share_entries, with_trials


@cache
def _preset(name: str) -> Json:
    return load_bundled(f"presets/{name}.yaml")


def _overlay(base: Json, changes: Json) -> Json:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = _overlay(base[key], value or {})
        merged[key] = value
    return merged


def _expand_patterns(settings: Json) -> None:
    """Replace each `*` pattern by the names that it matches. One that matches none stays."""
    everything = [*settings["experiments"], *settings["searches"], *settings["figures"]]
    lists = [(members, everything) for members in settings["targets"].values()]
    for figure in settings["figures"].values():
        paired = [name for pair in figure["pairs"].values() for name in pair]
        figure["experiments"] = figure["experiments"] + paired
        lists += [(figure[key], settings[key]) for key in ("experiments", "searches")]
    for names, known in lists:
        matches = (fnmatch.filter(known, name) or [name] for name in names)
        names[:] = dict.fromkeys(chain.from_iterable(matches))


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
    for dataset in settings["datasets"].values():
        if "path" in dataset:
            dataset["source"] = OWN
            dataset["preprocess"].setdefault("colour", True)
    _expand_patterns(settings)
    refuse(unknown_names(settings))
    _apply_shortcuts(settings)
    settings = checked(with_trials(settings))
    share_entries(settings)
    refuse(misfits(settings))
    return settings
