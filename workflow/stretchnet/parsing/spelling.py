"""Settings as people type them, put in the form that their types expect.

Keys and choices may be in any letter case. One value, or several between commas, will do for a
list. YAML reads `1e4` as text, and Snakemake passes every nested `--config` value as text.
"""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin

from stretchnet.common import Json
from stretchnet.kinds import is_kind, is_users
from stretchnet.methods import methods_of
from stretchnet.parsing.unions import tag_of

Place: TypeAlias = tuple[str | int, ...]


def dotted(place: Place) -> str:
    """Write a place as a user would, such as `networks.small.0.maps`."""
    return ".".join(map(str, place))


def suggest(word: object, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known word, or else lists them all."""
    choices = sorted(known)
    close = get_close_matches(str(word).lower(), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The choices are: {', '.join(choices)}."


@cache
def bare(hint: Any) -> Any:
    """Return a type without its limits, and without None."""
    if get_origin(hint) is Annotated:
        return bare(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType) and NoneType in get_args(hint):
        return bare(get_args(hint)[0])
    return hint


@cache
def members(hint: Any) -> dict[str, Any]:
    """Return a tagged union's classes by their tags, a lone class under no tag, or nothing."""
    hint = bare(hint)
    if is_kind(hint):
        return methods_of(hint)
    if get_origin(hint) in (Union, UnionType):
        return {get_args(member)[1].tag: bare(member) for member in get_args(hint)}
    return {"": hint} if is_dataclass(hint) else {}


@cache
def keys_of(*classes: Any) -> Json:
    """Return the type of each key that any of the classes has."""
    return {entry.name: entry.type for kind in classes for entry in fields(kind)}


def _folded(entry: Json, known: Json) -> Json:
    words = {key: re.sub(r"[- ]", "_", str(key).strip().lower()) for key in entry}
    return {
        word if word in known and word not in entry else str(key): entry[key]
        for key, word in words.items()
    }


def respelt(value: Any, hint: Any) -> Any:
    """Spell the value's keys as the types do, so that it can be laid over other settings."""
    if not isinstance(value, dict):
        return value
    if get_origin(bare(hint)) is dict:
        return {str(key): respelt(item, get_args(bare(hint))[1]) for key, item in value.items()}
    known = keys_of(*members(hint).values())
    return {key: respelt(item, known.get(key)) for key, item in _folded(value, known).items()}


def _scalar(value: Any, kind: Any) -> Any:
    if kind is str:
        return str(value) if isinstance(value, int | float) else value
    if kind in (int, float) and isinstance(value, bool):
        return str(value)  # pydantic would take it for 1 or 0.
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    if kind is int and not word.isdigit():
        with suppress(ValueError):
            return float(word)
    is_choice = get_origin(kind) is Literal and word in get_args(kind)
    return word if kind is bool or is_choice else value


@dataclass
class Respeller:
    """Gives values the form that their types expect. It drops and notes any stray keys."""

    # It builds an entry that names a user's own class, from the entry, its kind and its place.
    build_users: Callable[[Json, type, Place], Any]
    problems: list[str] = field(default_factory=list)
    foreign: dict[Place, str] = field(default_factory=dict)  # The keys of other methods.

    def __call__(self, value: Any, hint: Any, place: Place) -> Any:
        kind = bare(hint)
        if get_origin(kind) is tuple:
            items = [item.strip() for item in value.split(",")] if isinstance(value, str) else value
            listed = enumerate(items if isinstance(items, list) else [items])
            return [self(item, get_args(kind)[0], (*place, i)) for i, item in listed]
        if get_origin(kind) is dict and isinstance(value, dict):
            named = ((str(key), item) for key, item in value.items())
            return {key: self(item, get_args(kind)[1], (*place, key)) for key, item in named}
        if is_kind(kind) and isinstance(value, str):
            value = {"method": value}
        if is_kind(kind) and isinstance(value, dict) and is_users(value.get("method")):
            return self.build_users(value, kind, place)
        if members(kind) and isinstance(value, dict):
            return self._entry(value, members(kind), place)
        return _scalar(value, kind)

    def _entry(self, entry: Json, classes: dict[str, Any], place: Place) -> Json:
        known = keys_of(*classes.values())
        given = _folded(entry, known)
        for key in sorted(given.keys() - known.keys()):
            self.problems.append(f"{dotted((*place, key))}: unknown key. {suggest(key, known)}")
        given = {key: item for key, item in given.items() if key in known and item is not None}
        if "method" in given:
            given["method"] = str(given["method"]).strip().lower()
        chosen = classes.get("") or classes.get(str(tag_of(given)))
        if not chosen:
            return given
        wanted = keys_of(chosen)
        for key in sorted(given.keys() - wanted.keys()):
            owners = " and ".join(tag for tag, other in classes.items() if key in keys_of(other))
            self.foreign[*place, key] = f"is a setting of {owners}, not of {tag_of(given)}"
        return {key: self(given[key], wanted[key], (*place, key)) for key in given if key in wanted}
