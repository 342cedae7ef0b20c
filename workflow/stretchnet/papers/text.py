"""Fills the templates, and keeps users' text as text in Markdown, LaTeX and CSV."""

import re
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from stretchnet.common import RESOURCES
from stretchnet.files import as_cell, write_text

# An underscore within a word, as in an experiment's name, is no markup.
MARKDOWN_SPECIAL = re.compile(r"[\\`*|<>\[\]$&~]|(?<![\w+])_|_(?!\w)")
LATEX_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
TEXT_COLUMNS = {"data", "change", "item", "value"}  # These can start with a user's text.


def markdown(text: object) -> str:
    """Return text on one line, escaped so that Markdown finds no markup or HTML in it."""
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))


def markdown_table(table: pd.DataFrame) -> str:
    """Return a table in Markdown, with every cell escaped."""
    rows = [list(table.columns), ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    return "\n".join(f"| {' | '.join(map(markdown, row))} |" for row in rows)


def latex(text: str) -> str:
    """Return text on one line, escaped for LaTeX."""
    return " ".join(text.split()).translate(str.maketrans(LATEX_SPECIAL))


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Write a table. An apostrophe keeps a spreadsheet from running a user's text as a formula."""
    table = table.copy()
    for column in TEXT_COLUMNS.intersection(table.columns):
        table[column] = [as_cell(str(cell)) for cell in table[column]]
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def templates_in(folder: Path) -> Environment:
    """Return the templates of a folder, in which an unknown name is an error."""
    loader = FileSystemLoader(folder)
    return Environment(
        loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


def paragraphs(template: str, **values: Any) -> list[str]:
    """Fill a template of workflow/resources, and return the parts that blank lines divide."""
    environment = templates_in(RESOURCES)
    environment.filters.update(text=markdown, table=markdown_table)
    return re.split(r"\n{2,}", environment.get_template(template).render(values).strip())
