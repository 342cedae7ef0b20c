"""Turns each value of a search into a trial: an experiment that is never scored on test images."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, get_args

from stretchnet.common import Json, StretchnetError
from stretchnet.config.configuration import Configuration
from stretchnet.config.rows import REFERENCES, Row, Search
from stretchnet.parsing.entries import parse
from stretchnet.parsing.spelling import Place, dotted, keys_of, suggest
from stretchnet.settings import plain

ROW_SETTINGS = ("iterations", "width", "activation", "blocks")  # Those that a search may vary.


def trial_names(name: str, search: Search) -> list[str]:
    """Return the name of the experiment for each of the search's values."""
    return [f"{name}_trial{number}" for number in range(len(search.values))]


def changes_of(search: Search, value: str) -> dict[str, str]:
    """Return the settings that the trial of that value changes."""
    return {**search.held, search.setting: value}


def setting_problems(search: Search, config: Configuration) -> Iterator[str]:
    """Yield a problem for each key or name of a search's that refers to nothing."""
    for value in search.values:
        changes = changes_of(search, value)
        named = plain(config.experiments[search.experiment]).keys() | changes.keys()
        for key, change in changes.items():
            reference, dot, _ = key.partition(".")
            known = named & REFERENCES.keys() if dot else {*REFERENCES, *ROW_SETTINGS}
            if reference not in known:
                yield f"{reference!r} is unknown. {suggest(reference, known)}"
            elif key in REFERENCES:
                table = getattr(config, REFERENCES[key])
                if change not in table:
                    yield f"{change!r} is unknown. {suggest(change, table)}"


def _assigned(entry: Any, path: list[str], value: str, key: str) -> Any:
    """Return a copy with the value at that path: in a list, in one numbered item or in all."""
    if not path:
        return value
    head, *rest = path
    if not isinstance(entry, list):
        entry = entry if isinstance(entry, dict) else {}
        return entry | {head: _assigned(entry.get(head), rest, value, key)}
    if not head.isdecimal():
        return [_assigned(item, path, value, key) for item in entry]
    if int(head) >= len(entry):
        raise StretchnetError(
            f"{key}: there is no number {head} among {len(entry)}, which are numbered from 0."
        )
    return [
        _assigned(item, rest, value, key) if number == int(head) else item
        for number, item in enumerate(entry)
    ]


def _as_written(place: str, keys: list[str]) -> str:
    """Turn `network.0.maps` into `network.maps`, if that is what the search says."""
    general = ".".join(part for part in place.split(".") if not part.isdecimal())
    return general if general in keys and place not in keys else place


class Trials:
    """Builds the searches' trials from the configuration, both typed and as it was `written`."""

    def __init__(self, config: Configuration, written: Json) -> None:
        self.config = config
        self.written = written
        self.tables: Json = {table: dict(getattr(config, table)) for table in REFERENCES.values()}
        self.rows = dict(config.experiments)
        self.problems: list[str] = []
        self.warnings: list[str] = []
        for name, search in config.searches.items():
            for trial, value in zip(trial_names(name, search), search.values, strict=True):
                try:
                    self._add(name, trial, changes_of(search, value))
                except StretchnetError as error:
                    self.problems.append(f"searches.{name}: {error}")

    def configuration(self) -> Configuration:
        """Return the configuration with the trials, and the entries that they need, added."""
        return replace(self.config, experiments=self.rows, **self.tables)

    def _parsed(self, name: str, entry: Any, hint: Any, place: Place, keys: list[str]) -> Any:
        typed, notes = parse(entry, hint, place)
        for problem in notes.problems:
            where, _, what = problem.partition(": ")
            self.problems.append(f"searches.{name}: {_as_written(where, keys)}: {what}")
        for foreign, reason in notes.foreign.items():
            key = _as_written(dotted(foreign), keys)
            if key in keys:
                self.warnings.append(f"searches.{name}: {key} {reason}")
        return typed

    def _add(self, name: str, trial: str, changes: dict[str, str]) -> None:
        search = self.config.searches[name]
        row = plain(self.config.experiments[search.experiment]) | {"draws": search.draws}
        row |= {key: value for key, value in changes.items() if "." not in key}
        for reference, table in REFERENCES.items():
            keys = [key for key in changes if key.startswith(f"{reference}.")]
            if reference not in row:
                continue
            entries = self.tables[table]
            typed = entries[row[reference]]
            if keys:
                entry = self.written[table][row[reference]]
                if table == "classifiers":  # The top-level `c_grid` may have replaced its own.
                    entry = entry | {"c_grid": list(typed.c_grid)}
                for key in keys:
                    entry = _assigned(entry, key.split(".")[1:], changes[key], key)
                hint = get_args(keys_of(Configuration)[table])[1]
                typed = entries[trial] = self._parsed(name, entry, hint, (reference,), keys)
            # The first equal entry, so that the trial shares its files.
            row[reference] = next(key for key in entries if entries[key] == typed)
        self.rows[trial] = self._parsed(name, row, Row, (), [])
