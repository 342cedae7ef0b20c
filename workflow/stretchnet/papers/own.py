"""The tables of a researcher's own experiments: their scores, and how they differ in pairs."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path

import pandas as pd

from stretchnet.files import digest, write_text
from stretchnet.papers.differences import Paired
from stretchnet.papers.latex import table_float, table_row
from stretchnet.papers.tables import experiments_table
from stretchnet.papers.text import latex, write_csv
from stretchnet.records.record import Record

COMPARISON_COLUMNS = [
    *("data", "metric", "from", "to", "before", "after", "difference", "interval", "runs"),
    "verdict",
]
METRICS = {"accuracy": "accuracy", "recall": "mean per-class recall"}


def _groups(records: Sequence[Record]) -> list[list[Record]]:
    """Group the records whose draws have the same images and metric, however preprocessed."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        dataset = record.settings["dataset"] | {"preprocess": None}
        key = digest(record.data["digest"], dataset, record.settings.get("seed"))
        groups.setdefault(key, []).append(record)
    return list(groups.values())


def comparisons_table(records: Sequence[Record]) -> pd.DataFrame:
    """Return a row for each two records that share a data set and some of their draws."""
    rows = []
    for group in _groups(records):
        for before, after in combinations(group, 2):
            paired = Paired.of(before, after)
            if paired.before:
                names = [before.describe_data(), before.metric, before.id, after.id]
                rows.append([*names, *paired.cells(), paired.verdict()])
    return pd.DataFrame(rows, columns=COMPARISON_COLUMNS)


def _latex_difference(first: Record, record: Record) -> str:
    paired = Paired.of(first, record)
    if record is first or not paired.before:
        return ""
    mean, half = paired.difference()
    if half is None:
        return f"${mean:+.2f}$"
    return f"${mean:+.2f}$ (${mean - half:+.2f}$ to ${mean + half:+.2f}$)"


def _latex_lines(group: Sequence[Record]) -> Iterator[str]:
    first = group[0]
    title = latex(f"{first.describe_data()}; {METRICS[first.metric]}")
    yield r"\midrule"
    yield table_row(rf"\multicolumn{{4}}{{@{{}}l}}{{\emph{{{title}}}}}")
    for record in group:
        mean, sd = record.score()
        score = f"{mean:.2f}" + ("" if sd is None else rf"\,$\pm$\,{sd:.2f}")
        difference = _latex_difference(first, record)
        yield table_row(latex(record.id), str(len(record.draws)), score, difference)


def latex_table(records: Sequence[Record]) -> str:
    """Return a float with each score, and its difference from the first on the same data."""
    lines = [table_row("Experiment", "Draws", "Score", "Difference")]
    for group in _groups(records):
        lines += _latex_lines(group)
    caption = [
        r"Test scores (\%), $\pm$ the standard deviation over draws. Each difference is from the",
        r"first row of its group, paired by the draws that both have, with its 95\% interval.",
    ]
    if not all(record.refitted for record in records):
        caption.append("If one network was not refitted, both are compared before their refits.")
    return table_float("own_experiments", caption, "lrll", lines)


def write_own_tables(records: Sequence[Record], folder: Path) -> dict[str, pd.DataFrame]:
    """Write the tables of those records that are the user's own, and return them by name."""
    own = [record for record in records if record.is_own]
    tables = {
        "own_experiments": experiments_table(own, of_preset=False),
        "own_comparisons": comparisons_table(own),
    }
    for name, table in tables.items():
        write_csv(folder / f"{name}.csv", table)
    write_text(folder / "latex" / "own_experiments.tex", latex_table(own))
    return tables
