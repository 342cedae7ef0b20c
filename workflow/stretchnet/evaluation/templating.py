"""Fills a page's template. A page is one file, with no script and nothing to fetch."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

NUMBER = re.compile(r"(?<![0-9])([0-9]{2,20})(?![0-9])")  # A longer one could not fit a line.


def unbroken_numbers(name: str) -> Markup:
    """Return a name as HTML in which a line may break anywhere but within a number."""
    parts = NUMBER.split(name)
    parts[1::2] = map(Markup('<span class="number">{}</span>').format, parts[1::2])
    return Markup().join(parts)


def filled(template: str, **values: Any) -> str:
    """Return the page of that template. All text in the values is escaped."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["name"] = unbroken_numbers
    return environment.get_template(template).render(values)
