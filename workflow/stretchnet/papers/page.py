"""The page that gathers a results folder's tables and figures. `page.md.jinja` has its words."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from stretchnet.common import COMMAND, Json
from stretchnet.config.figure_settings import Figures
from stretchnet.files import write_text
from stretchnet.papers import latex, words
from stretchnet.papers.assessment import Assessment, Outcome, tally
from stretchnet.papers.claims import caveats
from stretchnet.papers.judging import NOT_RUN, JudgedStatement, Judgement
from stretchnet.papers.text import paragraphs
from stretchnet.papers.verdicts import MULTISTAGE, STRETCHING, SUBJECTS, verdict_lines

PARTS = "stretching", "multistage", "beyond"  # A figure named `PART_...` goes in that part.
# The headings of each paper's statements: as we read the paper, and with our variant.
HEADINGS = {
    STRETCHING: ("ours, with the SVM", "ours, with least squares"),
    MULTISTAGE: ("ours, with the authors' classifier", "ours, converged"),
}


def _without_columns_of(blank: str, table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != blank).any()]


def _tally(assessment: Assessment) -> pd.DataFrame:
    groups = {"2014": assessment.numbers(STRETCHING), "2009": assessment.numbers(MULTISTAGE)}
    groups["both"] = groups["2014"] + groups["2009"]
    rows = [{"paper": name, "numbers": len(group)} | tally(group) for name, group in groups.items()]
    return _without_columns_of("0", pd.DataFrame(rows))


def _claim_row(outcome: Outcome, label: str) -> Json:
    claim, record, _ = outcome
    row = {
        "row": claim.row,
        "published": claim.published,
        "ours": "",
        "status": outcome.status,
        "within tolerance": "",
        "target": claim.id if claim.protocol else "",
        "core-minutes": "",
        "note": claim.note,
    }
    if record:
        row["ours"] = words.score(record)
        row["within tolerance"] = "yes" if outcome.within_tolerance else "no"
        row["core-minutes"] = f"{record.core_minutes:.1f}"
        row["note"] = " ".join([outcome.note, label, *map(str, caveats(record))])
    return row


def _claim_tables(outcomes: Sequence[Outcome], label: str) -> dict[str, pd.DataFrame]:
    """Return each of a paper's tables of which anything was run, with our variants apart."""
    places: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if not outcome.claim.variant_of:
            places.setdefault(outcome.claim.place, []).append(outcome)
        elif outcome.record:
            places.setdefault(f"{outcome.claim.place}: our variants", []).append(outcome)
    return {
        place: pd.DataFrame([_claim_row(outcome, label) for outcome in rows])
        for place, rows in places.items()
        if any(outcome.record for outcome in rows)
    }


def _cell(judgement: Judgement, untested: str = NOT_RUN) -> str:
    return f"{judgement.verdict}: {judgement.met}" if judgement.complete else untested


def _paper(
    assessment: Assessment, paper: str, statements: Sequence[JudgedStatement], label: str
) -> Json:
    rows = [
        [it.statement.text, _cell(it.in_paper, ""), _cell(it.ours), _cell(it.variant)]
        for it in statements
    ]
    columns = ["statement", "the paper's numbers", *HEADINGS[paper]]
    return {
        "title": SUBJECTS[paper],
        "latex": [name for name in latex.NAMES if name.startswith(paper.partition("-")[0])],
        "claims": _claim_tables(assessment.outcomes(paper), label),
        "statements": pd.DataFrame(rows, columns=columns),
    }


def _papers(assessment: Assessment, label: str) -> Json:
    return {
        "tally": _tally(assessment),
        "verdicts": verdict_lines(assessment),
        "stretching": _paper(assessment, STRETCHING, assessment.conclusions, label),
        "multistage": _paper(assessment, MULTISTAGE, assessment.findings, label),
    }


def _cost(assessment: Assessment, runs: dict[str, float], searches: dict[str, float]) -> Json:
    """Return the table of hours, and the largest job. `runs` and `searches` hold minutes."""
    parts = {"experiments": runs, "searches that were timed": searches, "both": runs | searches}
    rows = [[name, len(part), f"{sum(part.values()) / 60:.1f}"] for name, part in parts.items()]
    largest = max(assessment.of_papers + assessment.beyond, key=lambda record: record.peak_mb)
    return {
        "hours": pd.DataFrame(rows, columns=["part", "count", "core-hours"]),
        "largest": largest.id,
        "gigabytes": largest.peak_mb / 1000,
    }


def _gallery(
    figures: Figures, minutes: dict[str, float], parts: Sequence[str], pictured: bool
) -> Json:
    """Return the figures of each part of the page, with what their experiments cost."""
    gallery: Json = {}
    for name, figure in figures.items():
        part = next((part for part in parts if name.startswith(f"{part}_")), "other")
        needed = () if figure.source == "settings" else figure.experiments + figure.searches
        timed = [minutes[target] for target in needed if target in minutes]
        entry = {"name": name, "title": figure.title, "parts": len(needed), "timed": len(timed)}
        entry["minutes"] = sum(timed)
        gallery.setdefault("top" if figure.kind == "overview" and pictured else part, []).append(
            entry
        )
    return gallery


def write_page(
    folder: Path,
    assessment: Assessment,
    tables: dict[str, pd.DataFrame],
    preset: str | None,
    label: str = "",
    withheld: Sequence[str] = (),
) -> None:
    """Write `folder`/README.md, of a run of a `preset` or else of the published results.

    `label` says where the results came from, and `withheld` names the figures that have no
    picture. The preset `empty` has only the user's experiments, so its page leaves the papers out.
    """
    records = assessment.records
    only_own = preset == "empty"
    runs = {record.id: round(record.core_minutes, 1) for record in records}
    searches = {s["id"]: s["core_minutes"] for s in assessment.studies if "core_minutes" in s}
    shown = {name: figure for name, figure in assessment.figures.items() if name not in withheld}
    program = COMMAND if preset else "./run"
    values: dict[str, Any] = {
        "preset": preset,
        "label": label,
        "withheld": [name for name in withheld if assessment.figures[name].source == "images"],
        "program": program,
        "command": f"{program} {{}} --config preset={preset or 'paper'}",
        "tables": {name: _without_columns_of("", table) for name, table in tables.items()},
        "papers": None if only_own else _papers(assessment, label),
        "gallery": _gallery(shown, runs | searches, () if only_own else PARTS, bool(preset)),
        "cost": _cost(assessment, runs, searches) if records else None,
    }
    write_text(folder / "README.md", "\n\n".join(paragraphs("page.md.jinja", **values)) + "\n")
