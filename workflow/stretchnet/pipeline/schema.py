"""Types and checks settings against `workflow/schemas/config.yaml`.

YAML reads `1e-3` as text, and Snakemake passes every nested `--config` value as text. So values
take the type that the schema names, here and nowhere else, before they are validated.
"""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from stretchnet.bundled import load_bundled
from stretchnet.common import Json, refuse_all

BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@cache
def schema() -> Json:
    return load_bundled("schemas/config.yaml")


def suggest(word: object, known: Iterable[str]) -> str:
    choices = sorted(known)
    close = get_close_matches(str(word).lower(), choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"The choices are: {', '.join(choices)}."


def _typed_scalar(value: Any, kind: str) -> Any:
    if kind == "boolean":
        return BOOLEANS.get(str(value).strip().lower(), value)
    if kind == "string" and isinstance(value, int | float):
        return str(value)
    if kind == "string" or isinstance(value, bool) or not isinstance(value, str | int | float):
        return value
    if kind == "integer":
        with suppress(ValueError):
            return int(str(value))
    with suppress(ValueError):
        number = float(value)
        if not math.isfinite(number):
            return str(value)
        return int(number) if kind == "integer" and number.is_integer() else number
    return value


def folded(entry: Json, known: Iterable[str]) -> list[tuple[str, Any]]:
    """The entry's items, with each of the `known` keys spelt as the schema does."""
    words = {key: re.sub(r"[- ]", "_", str(key).strip().lower()) for key in entry}
    return [
        (word if word in known and word not in entry else str(key), entry[key])
        for key, word in words.items()
    ]


def respelt(value: Any, rule: Json | bool) -> Any:
    """Keys typed in another letter case, put right before they are laid over a preset's."""
    if not isinstance(rule, dict) or not isinstance(value, dict) or rule["type"] != "object":
        return value
    known = rule.get("properties", {})
    return {
        key: respelt(item, known.get(key, rule["additionalProperties"]))
        for key, item in folded(value, known)
    }


def _typed(value: Any, rule: Json | bool) -> Any:
    """`value` with its types and defaults. What does not fit is left for the validator."""
    if not isinstance(rule, dict):
        return value
    if rule["type"] == "array":
        if isinstance(value, str):
            value = [item.strip() for item in value.split(",")]
        return [
            _typed(item, rule["items"]) for item in (value if isinstance(value, list) else [value])
        ]
    if rule["type"] != "object":
        word = value.strip().lower() if isinstance(value, str) else None
        return word if word in rule.get("enum", []) else _typed_scalar(value, rule["type"])
    if not isinstance(value, dict):
        return value
    known = rule.get("properties", {})
    defaults = {key: entry["default"] for key, entry in known.items() if "default" in entry}
    given = {
        key: item for key, item in folded(value, known) if item is not None or key not in known
    }
    typed = {
        key: _typed(item, known.get(key, rule["additionalProperties"]))
        for key, item in (defaults | given).items()
    }
    return {key: item for key, item in typed.items() if not _implied(item, known.get(key, {}))}


def _implied(value: Any, rule: Json) -> bool:
    same_kind = isinstance(value, bool) == (rule.get("type") == "boolean")
    return "implied" in rule and same_kind and value == rule["implied"]


def _explain(error: ValidationError) -> Iterator[str]:
    place = [str(part) for part in error.absolute_path]
    rule: Any = error.schema
    found: Any = error.instance
    if error.validator == "additionalProperties":
        for key in sorted(found.keys() - rule["properties"].keys()):
            yield f"{'.'.join([*place, key])}: unknown key. {suggest(key, rule['properties'])}"
    elif error.validator == "enum":
        yield f"{'.'.join(place)}: {found!r} is not allowed. {suggest(found, rule['enum'])}"
    elif error.validator == "pattern" and rule["pattern"] == schema()["$defs"]["name"]["pattern"]:
        yield f"{'.'.join(place)}: {found!r} is no name: a letter, then letters, digits, _ or +."
    elif error.validator == "minimum":
        yield f"{'.'.join(place)}: {found} is too small. Use {rule['minimum']} or more."
    else:
        yield f"{'.'.join(place)}: {error.message}."


def refuse(problems: Iterable[str]) -> None:
    refuse_all("The configuration is not valid:", problems)


def checked(settings: Json) -> Json:
    """The settings, typed and with defaults filled in. Raises with all problems at once."""
    typed = _typed(settings, schema())
    errors = Draft202012Validator(schema()).iter_errors(typed)
    refuse(line for error in errors for line in _explain(error))
    return typed
