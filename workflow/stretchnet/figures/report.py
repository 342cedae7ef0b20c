"""The page that gathers a results folder's tables and figures."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from stretchnet.common import Json
from stretchnet.figures.draw import draw_figure
from stretchnet.files import write_text
from stretchnet.records.record import Record
from stretchnet.records.tables import write_tables


def _escape(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]$&])", r"\\\1", " ".join(text.split()))


def _markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in rows)


def write_report(folder: Path, title: str, introduction: str, figures: Json) -> None:
    """Write `folder`/README.md from the tables and figures that lie in `folder`."""
    claims, experiments = (
        pd.read_csv(folder / name, dtype=str, keep_default_na=False)
        for name in ("claims.csv", "experiments.csv")
    )
    claims = claims[claims["paper"] != ""]
    counts = ", ".join(f"{n} {status}" for status, n in claims["status"].value_counts().items())
    tested = claims[claims["measured"] != ""].drop(columns="paper")
    parts = [
        f"# {title}",
        introduction,
        "## The papers' claims",
        f"[claims.csv](claims.csv) has all {len(claims)} rows: {counts}. Scores are in percent.",
        *([_markdown(tested)] if len(tested) else []),
        "## Experiments",
        "From [experiments.csv](experiments.csv). Shared shards count in the time of each.",
        _markdown(experiments),
        "## Figures",
        *(f"![{_escape(entry['title'])}](figures/{name}.png)" for name, entry in figures.items()),
    ]
    write_text(folder / "README.md", "\n\n".join(parts) + "\n")


def redraw(records: Sequence[Record], figures: Json, folder: Path, label: str = "") -> None:
    """Write the tables, figures and page of the paper preset from published records."""
    write_tables(records, folder / "claims.csv", folder / "experiments.csv", label)
    for name, settings in figures.items():
        draw_figure(settings, records, folder / "figures" / f"{name}.png", label)
    introduction = (
        f"{label} The `publish` target generates these from the records of the paper preset. "
        "To run an experiment again: `./run ID --config preset=paper`."
    )
    write_report(folder, "Published results", introduction.strip(), figures)
