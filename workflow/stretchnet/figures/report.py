"""The page that gathers a results folder's tables and figures."""

import re
from pathlib import Path

import pandas as pd

from stretchnet.common import Json
from stretchnet.figures.draw import draw_figure
from stretchnet.files import write_text
from stretchnet.records.record import load_records
from stretchnet.records.studies import load_studies
from stretchnet.records.tables import write_tables


def _escape(text: str) -> str:
    return re.sub(r"([\\`*|<>\[\]$&])", r"\\\1", " ".join(text.split()))


def _markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in rows)


def _read(folder: Path, name: str) -> pd.DataFrame:
    return pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False)


def _section(folder: Path, name: str, title: str, remark: str) -> list[str]:
    table = _read(folder, name)
    body = _markdown(table) if len(table) else "Nothing has been run for it."
    return [f"## {title}", f"From [{name}.csv]({name}.csv). {remark}", body]


def write_report(folder: Path, title: str, introduction: str, figures: Json) -> None:
    """Write `folder`/README.md from the tables and figures that lie in `folder`."""
    claims = _read(folder, "claims")
    claims = claims[claims["paper"] != ""]
    counts = ", ".join(f"{n} {status}" for status, n in claims["status"].value_counts().items())
    tested = claims[claims["measured"] != ""].drop(columns="paper")
    parts = [
        f"# {title}",
        introduction,
        "## The papers' claims",
        f"[claims.csv](claims.csv) has all {len(claims)} rows: {counts}. Scores are in percent.",
        *([_markdown(tested)] if len(tested) else []),
        *_section(
            folder,
            "differences",
            "What each part of the 2014 method adds",
            "Differences are in points, paired by draw, with 95% intervals.",
        ),
        *_section(folder, "theorems", "The 2014 paper's theorems", "These are simulations."),
        *_section(
            folder,
            "findings",
            "The 2009 paper's findings",
            "Differences are in points, paired by draw.",
        ),
        "## Figures",
        *(f"![{_escape(entry['title'])}](figures/{name}.png)" for name, entry in figures.items()),
        *_section(folder, "experiments", "Experiments", "Shared shards count in the time of each."),
        *_section(
            folder,
            "searches",
            "Searches",
            "Scores are on validation images. Differences are from each search's first value.",
        ),
    ]
    write_text(folder / "README.md", "\n\n".join(parts) + "\n")


def redraw(published: Path, figures: Json, folder: Path, label: str = "") -> None:
    """Write the paper preset's tables, figures and page from the records in `published`."""
    records, studies = load_records(published / "records"), load_studies(published / "studies")
    write_tables(records, studies, figures, folder, label)
    (folder / "figures").mkdir(exist_ok=True)
    drawn = {
        name: settings
        for name, settings in figures.items()
        if draw_figure(settings, records, studies, folder / "figures" / f"{name}.png", label)
    }
    introduction = (
        f"{label} The `publish` target generates these from the records of the paper preset. "
        "To run an experiment again: `./run ID --config preset=paper`."
    )
    write_report(folder, "Published results", introduction.strip(), drawn)
