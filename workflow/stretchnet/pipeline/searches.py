"""Turns each value of a search into a trial: an experiment that is never scored on test data."""

from copy import deepcopy
from typing import Any

from stretchnet.common import Json

# Each key of an experiment that names an entry of another table.
REFERENCES = {
    "dataset": "datasets",
    "network": "networks",
    "filters": "filters",
    "classifier": "classifiers",
    "refinement": "refinements",
}


def trial_names(name: str, search: Json) -> list[str]:
    return [f"{name}_trial{number}" for number in range(len(search["values"]))]


def _assign(entry: Any, path: list[str], value: str) -> None:
    """In a network, the key is set in every stage."""
    for part in entry if isinstance(entry, list) else [entry]:
        if len(path) == 1:
            part[path[0]] = value
        else:
            _assign(part.setdefault(path[0], {}), path[1:], value)


def with_trials(settings: Json) -> Json:
    """A trial gets its own copy of each entry that it changes, and shares the others' files."""
    settings = deepcopy(settings)
    for name, search in settings["searches"].items():
        for trial, value in zip(trial_names(name, search), search["values"], strict=True):
            row = {**settings["experiments"][search["experiment"]], "draws": search["draws"]}
            for key, new in {**search["held"], search["setting"]: value}.items():
                reference, *path = key.split(".")
                table = settings[REFERENCES[reference]]
                table[trial] = deepcopy(table[row[reference]])
                row[reference] = trial
                _assign(table[trial], path, new)
            settings["experiments"][trial] = row
    return settings
