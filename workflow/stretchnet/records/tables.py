"""The tables: the papers' claims, and everything that was measured."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from stretchnet.common import Json
from stretchnet.files import write_text
from stretchnet.filters.learner import PAPERS
from stretchnet.records.agreement import Agreement, compare
from stretchnet.records.claims import best_published, caveats, claim_of, claims, qualified, status
from stretchnet.records.conclusions import conclusions_table
from stretchnet.records.differences import Paired, finished_pairs
from stretchnet.records.figures import Figures
from stretchnet.records.findings import findings_table
from stretchnet.records.latex import write_latex
from stretchnet.records.record import Record, data_title, family, mean_and_sd
from stretchnet.records.theorems import theorems_table
from stretchnet.records.verdicts import verdicts_table

CLAIM_COLUMNS = [
    *("id", "paper", "item", "published", "measured", "sd", "runs", "status", "note"),
    *("difference", "within_tolerance", "variant_of"),
]
DIFFERENCE_COLUMNS = [
    *("change", "from", "to", "before", "after", "difference", "interval", "runs", "verdict")
]
SEARCH_COLUMNS = [
    *("search", "experiment", "setting", "value", "validation", "sd", "runs"),
    *("difference", "interval", "data", "held"),
]
EXPERIMENT_COLUMNS = [
    *("id", "data", "metric", "measured", "sd", "runs", "accuracy", "before_refit", "c"),
    *("core_minutes", "peak_mb", "commit", "note"),
]


def _measurement(record: Record) -> Json:
    mean, sd = record.score()
    return {
        "measured": f"{mean:.2f}",
        "sd": "" if sd is None else f"{sd:.2f}",
        "runs": len(record.draws),
    }


def _folds(record: Record) -> str:
    if not record.folds:
        return ""
    mean, sd = mean_and_sd([fold[record.metric] for fold in record.folds])
    return f"{mean:.2f} ± {sd or 0:.2f}"


def _note(record: Record) -> list[str]:
    fitted = record.images["train"] - record.images["validation"]
    notes = [f"{record.describe_data()}."]
    if record.metric == "recall":
        notes.append(
            f"Mean per-class recall; plain accuracy {record.score(metric='accuracy')[0]:.2f}."
        )
    if record.refitted:
        notes.append(
            f"{record.score('before_refit')[0]:.2f} before the refit, on {fitted:,} images."
        )
    else:
        notes.append(f"Fitted on {fitted:,} of them, with no refit.")
    if folds := record.folds:
        kind = "official" if record.draws[0]["official_folds"] else "random"
        size = f"{len(folds)} {kind} folds of {folds[0]['train']:,} labels"
        notes.append(f"{_folds(record)} over {size}.")
    return [*caveats(record), *notes, f"{record.core_minutes:.1f} core-minutes."]


def claims_table(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each of the papers' numbers and our variants, then one for each sample record."""
    testing = {record.id: record for record in records if claim_of(record)}
    rows = []
    for claim in claims().values():
        record = testing.get(claim.id)
        rows.append(
            {
                **vars(claim),
                **(_measurement(record) if record else {"runs": 0}),
                "status": status(claim, record),
                "note": " ".join([claim.note, *(_note(record) if record else [])]).strip(),
            }
        )
        if record:
            rows[-1]["difference"] = f"{record.score()[0] - claim.published:+.2f}"
            rows[-1]["within_tolerance"] = "yes" if claim.within_tolerance(record) else "no"
    rows += [
        {
            "id": f"sample_{record.id}",
            "item": record.data["title"],
            **_measurement(record),
            "status": "reduced",
            "note": " ".join(_note(record)),
        }
        for record in records
        if record.data["sample"] and family(record.settings) == PAPERS
    ]
    return pd.DataFrame(rows, columns=CLAIM_COLUMNS, dtype=object).fillna("")


def experiments_table(records: Sequence[Record]) -> pd.DataFrame:
    rows = [
        {
            "id": record.id,
            "data": record.describe_data(),
            "metric": record.metric,
            **_measurement(record),
            "accuracy": f"{record.score(metric='accuracy')[0]:.2f}",
            "before_refit": f"{record.score('before_refit')[0]:.2f}",
            "c": " ".join(f"{draw['c']:g}" for draw in record.draws),
            "core_minutes": f"{record.core_minutes:.1f}",
            "peak_mb": max(draw["peak_mb"] for draw in record.draws),
            "commit": " ".join(sorted({c for draw in record.draws for c in draw["commits"]})),
            "note": " ".join(caveats(record)),
        }
        for record in records
    ]
    return pd.DataFrame(rows, columns=EXPERIMENT_COLUMNS)


def beyond_table(records: Sequence[Record]) -> pd.DataFrame:
    """As `experiments_table`, with whose method each is, the papers' best, and any folds."""
    records = sorted(records, key=lambda r: (r.data["title"], family(r.settings), r.id))
    table = experiments_table(records)
    table.insert(1, "method", [family(record.settings) for record in records])
    table.insert(7, "folds", list(map(_folds, records)))
    table.insert(8, "papers_best", [str(best_published(r.data["source"]) or "") for r in records])
    return table


def agreement_table(records: Iterable[Record], published: Path) -> pd.DataFrame:
    rows = [row for record in records if (row := compare(record, published))]
    return pd.DataFrame(rows, columns=Agreement._fields)


def differences_table(records: Sequence[Record], figures: Figures) -> pd.DataFrame:
    """A row for each of the figures' `pairs` whose experiments have both run."""
    rows = []
    for figure in figures.values():
        for change, before, after in finished_pairs(figure.pairs, records):
            paired = Paired.of(before, after)
            verdict = qualified(paired.verdict(), [before, after])
            means = [f"{statistics.fmean(side):.2f}" for side in paired]
            rows.append(
                [
                    change,
                    before.id,
                    after.id,
                    *means,
                    *paired.columns(),
                    len(paired.before),
                    verdict,
                ]
            )
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS)


def searches_table(studies: Sequence[Json]) -> pd.DataFrame:
    rows = []
    for study in (study for study in studies if study["kind"] == "search"):
        held = ", ".join(f"{key} {value}" for key, value in study["held"].items())
        for trial in study["trials"]:
            mean, sd = mean_and_sd(trial["scores"])
            measured = [f"{mean:.2f}", "" if sd is None else f"{sd:.2f}", len(trial["scores"])]
            first = study["trials"][0]
            measured += (
                ["", ""] if trial is first else Paired(first["scores"], trial["scores"]).columns()
            )
            names = [study["id"], study["experiment"], study["setting"], trial["value"]]
            rows.append([*names, *measured, data_title(study["data"]), held])
    return pd.DataFrame(rows, columns=SEARCH_COLUMNS)


def write_tables(
    records: Sequence[Record],
    studies: Sequence[Json],
    figures: Figures,
    folder: Path,
    label: str = "",
) -> None:
    """`label` is put before the note of every row that holds a measurement.

    Our own recipe and its peers have tables of their own, apart from the papers' methods.
    """
    papers = [record for record in records if family(record.settings) == PAPERS]
    others = [record for record in records if record not in papers]
    searches = [study for study in studies if study["kind"] == "search"]
    readings = [study for study in searches if family(study["trials"][0]["settings"]) == PAPERS]
    tables = {
        "claims": claims_table(records),
        "experiments": experiments_table(papers),
        "beyond": beyond_table(others),
    }
    for table in tables.values():
        measured = table["measured"] != ""
        table.loc[measured, "note"] = [
            f"{label} {note}".strip() for note in table["note"][measured]
        ]
    tables |= {
        "differences": differences_table(records, figures),
        "conclusions": conclusions_table(papers),
        "theorems": theorems_table(studies),
        "findings": findings_table(papers, studies),
        "searches": searches_table(readings),
        "ingredients": searches_table([study for study in searches if study not in readings]),
    }
    tables["verdicts"] = verdicts_table(tables, records)
    for name, table in tables.items():
        write_text(folder / f"{name}.csv", table.to_csv(index=False, lineterminator="\n"))
    write_latex(records, folder / "latex", label)
