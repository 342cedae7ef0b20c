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
    """A trial gets its own copy of each entry that it changes."""
    added = {key: dict(settings[key]) for key in ["experiments", *REFERENCES.values()]}
    for name, search in settings["searches"].items():
        for trial, value in zip(trial_names(name, search), search["values"], strict=True):
            row = {**settings["experiments"][search["experiment"]], "draws": search["draws"]}
            changes = {**search["held"], search["setting"]: value}
            for key in sorted(changes, key=lambda key: "." in key):
                reference, *path = key.split(".")
                if path:
                    table = added[REFERENCES[reference]]
                    table[trial] = deepcopy(table[row[reference]])
                    _assign(table[trial], path, changes[key])
                row[reference] = trial if path else changes[key]
            added["experiments"][trial] = row
    return settings | added


def share_entries(settings: Json) -> None:
    """Point each trial at the first entries that equal its own, so that it shares their files."""
    for name, search in settings["searches"].items():
        for row in (settings["experiments"][trial] for trial in trial_names(name, search)):
            for reference in row.keys() & REFERENCES:
                table = settings[REFERENCES[reference]]
                row[reference] = next(key for key in table if table[key] == table[row[reference]])
