"""Lays the user's configuration over a preset, and parses the two together."""

import fnmatch
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

from stretchnet.backends.devices import device_name
from stretchnet.bundled import load_bundled
from stretchnet.common import Json
from stretchnet.config.checks import misfits, unknown_names
from stretchnet.config.configuration import Configuration
from stretchnet.config.dataset import Dataset
from stretchnet.config.searches import Trials
from stretchnet.datasets.sources import USERS_IMAGES
from stretchnet.parsing.entries import parse, refuse
from stretchnet.parsing.limits import refuse_runaway
from stretchnet.parsing.spelling import Place, dotted, respelt


class Loaded(NamedTuple):
    """A checked configuration, with a warning for each setting that has no effect."""

    config: Configuration  # Its `experiments` include the searches' trials.
    warnings: list[str]


@cache
def _preset(name: str) -> Json:
    return load_bundled(f"presets/{name}.yaml")


def overlay(*layers: Json) -> Json:
    """Lay each layer over those before it, key by key. Lists are replaced whole."""
    merged: Json = {}
    for layer in layers:
        refuse_runaway(layer, "The configuration")
        merged = _merged(merged, respelt(layer, Configuration))
    return merged


def _merged(base: Json, changes: Json) -> Json:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(base.get(key), dict) and isinstance(value, dict | None):
            value = _merged(base[key], value or {})
        merged[key] = value
    return merged


def _is_written(given: Any, place: Place) -> bool:
    """A list is given whole, so all that is in it counts."""
    if not place or not isinstance(given, dict):
        return given is not None
    return _is_written(given.get(place[0]), place[1:])


def _matching(patterns: Iterable[str], known: Iterable[str]) -> tuple[str, ...]:
    """A pattern that matches nothing stays, to be reported."""
    names = list(known)
    matches = (fnmatch.filter(names, pattern) or [pattern] for pattern in patterns)
    return tuple(dict.fromkeys(name for group in matches for name in group))


def _with_names(config: Configuration, given: Json) -> Configuration:
    """Replace each `*` pattern by the names that it matches."""
    figures = {
        name: replace(
            figure,
            experiments=_matching(
                sum(figure.pairs.values(), figure.experiments), config.experiments
            ),
            searches=_matching(figure.searches, config.searches),
        )
        for name, figure in config.figures.items()
    }
    runs = [*config.experiments, *config.searches]
    targets = {name: _matching(group, [*runs, *figures]) for name, group in config.targets.items()}
    on_request = _matching(config.on_request, runs)
    if "on_request" not in given:
        named = {*(given.get("experiments") or ()), *(given.get("searches") or ())}
        on_request = tuple(name for name in on_request if name not in named)
    return replace(config, figures=figures, targets=targets, on_request=on_request)


def _completed(dataset: Dataset) -> Dataset:
    if not dataset.path:
        return dataset
    steps = replace(dataset.preprocess, colour=dataset.preprocess.colour is not False)
    return replace(dataset, source=USERS_IMAGES, preprocess=steps)


def _with_shortcuts(config: Configuration) -> Configuration:
    """The top-level `draws`, `iterations` and `c_grid` replace the entries' own."""

    def changed(table: Json, *keys: str, spared: Iterable[str] = ()) -> Json:
        changes = {key: getattr(config, key) for key in keys if getattr(config, key)}
        return table | {name: replace(table[name], **changes) for name in table.keys() - {*spared}}

    fixed_c = [row.classifier for row in config.experiments.values() if row.refinement]
    fixed_c += [name for name, entry in config.classifiers.items() if not entry.chooses_c]
    return replace(
        config,
        experiments=changed(config.experiments, "draws", "iterations"),
        searches=changed(config.searches, "draws"),
        classifiers=changed(config.classifiers, "c_grid", spared=fixed_c),
    )


def load_configuration(*layers: Json) -> Loaded:
    """Lay the layers over their preset, and check it all. Problems of one kind come together."""
    given = overlay(*layers)
    chosen, notes = parse({"preset": given.get("preset")}, Configuration)
    refuse(notes.problems)
    written = _merged(_preset(chosen.preset), given)
    config, notes = parse(written, Configuration)
    refuse(notes.problems)
    config = _with_names(replace(config, device=device_name(config.device)), given)
    refuse(unknown_names(config))
    trials = Trials(_with_shortcuts(config), written)
    refuse(trials.problems)
    config = trials.configuration()
    datasets = {name: _completed(entry) for name, entry in config.datasets.items()}
    config = replace(config, datasets=datasets)
    refuse(misfits(config))
    foreign = [
        f"{dotted(key)} {why}" for key, why in notes.foreign.items() if _is_written(given, key)
    ]
    lines = dict.fromkeys(foreign + trials.warnings)
    return Loaded(config, [f"{line}, so it has no effect." for line in lines])
