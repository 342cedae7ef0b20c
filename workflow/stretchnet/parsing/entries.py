"""Types and checks settings with pydantic, and words its findings by key."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import ConfigDict, TypeAdapter, ValidationError

from stretchnet.common import BadValueError, Json, StretchnetError, refuse_all
from stretchnet.kinds import Method, is_kind
from stretchnet.methods import NotAllowedError, import_method, methods_of
from stretchnet.parsing.spelling import (
    Place,
    Respeller,
    bare,
    dotted,
    keys_of,
    members,
    suggest,
)

Kind = TypeVar("Kind", bound=Method)
TYPE_NAMES = {
    **{"int": "integer", "float": "number", "finite": "number", "bool": "boolean"},
    **{"string": "string", "dict": "object", "dataclass": "object"},
}


def refuse(problems: Iterable[str]) -> None:
    """Raise with all the configuration's problems, if it has any."""
    refuse_all("The configuration is not valid:", problems)


@cache
def _adapter(hint: Any) -> TypeAdapter:
    """Adapt a list of that type, since pydantic takes no options for a dataclass by itself."""
    return TypeAdapter(list[hint], config=ConfigDict(allow_inf_nan=False))


def _followed(path: Iterable[Any], hint: Any) -> tuple[Place, Any]:
    """Return an error's path without the tags that pydantic puts in it, and the type at its end."""
    place: Place = ()
    for part in path:
        classes = members(hint)
        if classes and "" not in classes:
            hint = classes[part]
            continue
        place += (part,)
        inner = get_args(bare(hint))
        hint = keys_of(classes[""])[part] if classes else inner[0 if isinstance(part, int) else 1]
    return place, hint


def _worded(error: Any, hint: Any) -> str:
    kind = error["type"]
    value = error["input"]
    limits = error.get("ctx", {})
    if kind == "missing":
        return "it is required."
    if kind == "literal_error":
        return f"{value!r} is not allowed. {suggest(value, get_args(bare(hint)))}"
    if kind.startswith("union_tag"):
        if not isinstance(value, dict):
            return f"{value!r} is not of type 'object'."
        if "method" not in value:
            return f"`method` is required. The choices are: {', '.join(members(hint))}."
        method = value["method"]
        return f"the method {method!r} is not allowed. {suggest(method, members(hint))}"
    if kind == "greater_than_equal":
        return f"{value} is too small. Use {limits['ge']} or more."
    if kind == "less_than_equal":
        return f"{value} is too large. The limit is {limits['le']:,}."
    name = TYPE_NAMES.get(kind.partition("_")[0])
    if name:
        return f"{value!r} is not of type {name!r}."
    return f"{error['msg']}."


def parse(
    value: Any, hint: Any, place: Place = (), allowed: Collection[str] | None = None
) -> tuple[Any, Respeller]:
    """Return the typed value, or None; and the notes of its problems and of its dropped keys.

    A value that the user did not write comes with the user's own classes that are `allowed` in it.
    """

    def build_users(entry: Json, kind: type, where: Place) -> Any:
        if allowed is not None and entry["method"] not in allowed:
            raise NotAllowedError(entry["method"])
        try:
            own = import_method(entry["method"].strip(), kind)
        except StretchnetError as error:
            notes.problems.append(f"{dotted((*where, 'method'))}: {error}")
            unbuilt.append(where)
            return None
        settings = {key: item for key, item in entry.items() if key != "method"}
        built, inner = parse(settings, own, where, allowed)
        notes.problems += inner.problems
        if built is None:
            unbuilt.append(where)
        return built

    notes = Respeller(build_users)
    unbuilt: list[Place] = []
    respelled = notes(value, hint, place)
    if unbuilt:
        return None, notes
    try:
        (typed,) = _adapter(hint).validate_python([respelled])
    except ValidationError as failure:
        for error in failure.errors():
            inner, expected = _followed(error["loc"][1:], hint)
            # A list whose items are faulty counts as empty too.
            if not (error["type"] == "too_short" and error["input"] and len(failure.errors()) > 1):
                notes.problems.append(f"{dotted(place + inner)}: {_worded(error, expected)}")
        return None, notes
    return typed, notes


def parse_method(
    given: str | Json | Method, kind: type[Kind], key: str, allowed: Collection[str] | None = None
) -> Kind:
    """Build a method of that `kind` from its name, or from its settings as a row has them.

    A user's own class is imported, as `parse` allows. `key` names the option in an error.
    """
    root: type = next(base for base in kind.__mro__ if is_kind(base))
    method, notes = parse(given, root, (key,), allowed)
    problems = notes.problems + [f"{dotted(place)} {why}." for place, why in notes.foreign.items()]
    if problems:
        raise BadValueError(" ".join(problems))
    if not isinstance(method, kind):
        choices = (name for name, each in methods_of(root).items() if issubclass(each, kind))
        raise BadValueError(
            f"{key}: {method.method} is not a {kind.__name__}. Ours are: {', '.join(choices)}."
        )
    return method
