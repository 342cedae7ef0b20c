"""`stretchnet settings`: the reference of config.yaml, written from the classes of its settings."""

import ast
import inspect
import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import MISSING, fields
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from pydantic import ConfigDict, TypeAdapter

from stretchnet.config.configuration import Configuration
from stretchnet.config.figure_settings import KINDS, FigureSettings
from stretchnet.parsing.spelling import bare, members
from stretchnet.settings import Settings, plain

INTRODUCTION = """# Settings

This page lists every key of `config.yaml`. `stretchnet settings` writes it from the code, and with
`--json-schema` gives a schema for your editor. [Running](running.md#settings) shows how to use the
keys, and the [glossary](glossary.md) explains the terms."""


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def descriptions(kind: type) -> dict[str, str]:
    """The text under each field, in a class or in its bases."""
    texts = {}
    for base in reversed(kind.__mro__[: kind.__mro__.index(Settings)]):
        definition: Any = ast.parse(inspect.getsource(base)).body[0]
        for field, text in pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                texts[ast.unparse(field.target)] = _one_line(ast.literal_eval(text.value))
    return texts


def _entry_type(hint: Any) -> Any:
    """What a table or a list holds, or else the type itself."""
    if get_origin(hint := bare(hint)) is dict:
        return _entry_type(get_args(hint)[1])
    if get_origin(hint) is tuple:
        return _entry_type(get_args(hint)[0])
    return hint


def _row(field: Any, description: str) -> str:
    if field.default is MISSING:
        default = "required" if field.default_factory is MISSING else ""
    else:
        default = "" if field.default in (None, ()) else f"`{json.dumps(plain(field.default))}`"
    if get_origin(hint := bare(field.type)) is Literal and field.name != "kind":
        description += f" One of {', '.join(f'`{choice}`' for choice in get_args(hint))}."
    return f"| `{field.name}` | {default.replace(chr(34), '')} | {description} |"


def _sections(kind: Any, title: str, level: int) -> Iterator[str]:
    texts, nested = descriptions(kind), [f for f in fields(kind) if members(_entry_type(f.type))]
    rows = [
        _row(f, texts.get(f.name, ""))
        for f in fields(kind)
        if f not in nested and f.name != "method"
    ]
    yield from [f"{'#' * level} {title}", _one_line(kind.__doc__)]
    yield "\n".join(["| key | default | meaning |", "|---|---|---|", *rows])
    if kind is FigureSettings:
        kinds = (
            f"| `{name}` | `{kind(kind=name, title='').needs or '-'}` | {KINDS[name].shows} |"
            for name in KINDS
        )
        yield "\n".join(["| kind | needs | shows |", "|---|---|---|", *kinds]).replace(
            "`-`", "nothing"
        )
    for field in nested:
        classes, depth = members(_entry_type(field.type)), 2 if kind is Configuration else level + 1
        if "" in classes:
            yield from _sections(classes[""], f"`{field.name}`", depth)
            continue
        yield from [f"{'#' * depth} `{field.name}`", texts[field.name]]
        for tag, member in classes.items():
            heading = f"`method: {tag}`" if hasattr(member, "method") else tag.capitalize()
            yield from _sections(member, heading, depth + 1)


def reference() -> str:
    return "\n\n".join([INTRODUCTION, *_sections(Configuration, "At the top level", 2)])


def json_schema() -> dict[str, Any]:
    """Of the configuration as it is once it is laid over its preset."""
    options = ConfigDict(extra="forbid", use_attribute_docstrings=True)
    schema = TypeAdapter(list[Configuration], config=options).json_schema()
    return schema["$defs"].pop(Configuration.__name__) | {"$defs": schema["$defs"]}


def run(options: Namespace) -> None:
    print(json.dumps(json_schema(), indent=1) if options.json_schema else reference())
