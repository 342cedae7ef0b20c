"""The papers' tables as LaTeX, with our scores beside theirs. They need the package booktabs."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from stretchnet.files import write_text
from stretchnet.papers import words
from stretchnet.papers.claims import Claim, cell_claim, claim_of, claims, is_reduced
from stretchnet.papers.text import latex
from stretchnet.records.record import Record, data_title

# Each table that is a list: its paper, the start of its items, and its caption.
LISTS = {
    "stretching_table1": ("stretching-2014", "Table 1", "Test accuracy on MNIST"),
    "stretching_table2": ("stretching-2014", "Table 2", "Mean per-class recall on Caltech-101"),
    "stretching_table3": ("stretching-2014", "Table 3", "Test accuracy on STL-10"),
    "multistage_sections": ("multistage-2009", "Section", "Test accuracy on NORB and MNIST"),
}
NAMES = [*LISTS, *(f"multistage_table1{suffix}" for suffix in words.CLASSIFIERS)]
AUTHORS = {
    "stretching-2014": "Pandey and Dukkipati (2014)",
    "multistage-2009": "Jarrett et al.\\ (2009)",
}
DAGGER = r"$^\dagger$"


def _digits(claim: Claim) -> int:
    return 2 if claim.protocol and claim.protocol["source"] == "mnist" else 1


def _ours(claim: Claim, record: Record | None) -> str:
    if record is None:
        return "not run" if claim.protocol else "quoted"
    mean, sd = record.score()
    digits = _digits(claim)
    text = f"{mean:.{digits}f}"
    if claim.within_tolerance(record):
        text = rf"\textbf{{{text}}}"
    spread = "" if sd is None else rf"\,$\pm$\,{sd:.{digits}f}"
    pad = r"\phantom{0}" if round(mean, digits) < 10 else ""
    return pad + text + spread + (DAGGER if is_reduced(record) else "")


def _key(records: Sequence[Record]) -> Iterator[str]:
    """Yield what a caption must say of the scores in its table."""
    if any(len(record.draws) > 1 for record in records):
        yield r"$\pm$ is the standard deviation over draws."
    limits = {}
    for record in records:
        claim = claim_of(record)
        if claim and claim.protocol:
            limits[record.data["title"]] = claim.protocol["tolerance"]
    if limits:
        each = ", ".join(f"{limit:g} on {latex(title)}" for title, limit in limits.items())
        yield f"Bold scores are within tolerance of the published ones (in points, {each})."
    for copy in sorted({data_title(r.data) for r in records if not r.data["verified"]}):
        yield f"We used {latex(copy)}."
    if is_reduced(*records):
        yield f"{DAGGER}A reduced run."


def table_row(*cells: str) -> str:
    """Return a row of cells that are LaTeX already."""
    return " & ".join(cells) + r" \\"


def table_float(name: str, caption: Sequence[str], columns: str, lines: Sequence[str]) -> str:
    """Return a float with its caption. A wide table spans both columns of a page."""
    wide = len(columns) > 5
    kind = "table*" if wide else "table"
    size = r"\footnotesize\setlength{\tabcolsep}{3pt}"
    return "\n".join(
        [
            r"% Made by stretchnet from its records. It needs \usepackage{booktabs}.",
            rf"\begin{{{kind}}}",
            rf"\centering{size}",
            rf"\caption{{{' '.join(filter(None, caption))}}}",
            rf"\label{{tab:{name}}}\smallskip",
            rf"\begin{{tabular}}{{@{{}}{columns}@{{}}}}",
            r"\toprule",
            *lines,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\end{{{kind}}}" + "\n",
        ]
    )


def _method(claim: Claim) -> str:
    if claim.variant_of:
        change = claim.item.removeprefix(f"{claims()[claim.variant_of].item}, ")
        return rf"\quad\emph{{{latex(change)}}}"
    method = claim.row
    if claim.place.startswith("Table"):  # Its caption names the data set.
        method = method.partition(", ")[2].replace("convolutional", "conv.")
    return latex(method[0].upper() + method[1:])


def _list(name: str, records: dict[str, Record], label: str) -> str:
    paper, place, scores = LISTS[name]
    rows = [
        claim
        for claim in claims().values()
        if claim.paper == paper and claim.place.startswith(place)
        if not claim.variant_of or claim.id in records
    ]
    timed = any(claim.minutes for claim in rows)
    lines = [table_row("Method", "Paper", "Ours", *["Paper", "Ours"] * timed), r"\midrule"]
    if timed:
        spans = (rf"\multicolumn{{2}}{{c}}{{{text}}}" for text in ("Accuracy", "Minutes"))
        lines[:0] = [table_row("", *spans), r"\cmidrule(lr){2-3}\cmidrule(l){4-5}"]
    for claim in rows:
        record = records.get(claim.id)
        published = "" if claim.variant_of else f"{claim.published:.{_digits(claim)}f}"
        cells = [_method(claim), published, _ours(claim, record)]
        if timed:
            cells.append(f"{claim.minutes:,.0f}" if claim.minutes else "")
            cells.append(f"{record.draw_minutes():,.1f}" if record and not record.cards else "")
        lines.append(table_row(*cells))
    source = place if place.startswith("Table") else "the text"
    caption = [rf"{scores} (\%), in {source} of {AUTHORS[paper]} and in our runs.", latex(label)]
    if any(claim.variant_of for claim in rows):
        caption.append("Rows in italics are our variants.")
    if timed:
        caption.append("The paper's times are rough or upper bounds, and ours are processor time.")
    caption += _key([records[claim.id] for claim in rows if claim.id in records])
    return table_float(name, caption, "lrl" + "rr" * timed, lines)


def _table1(suffix: str, records: dict[str, Record], label: str) -> str:
    count = len(words.COLUMNS)
    shown = []
    spans = (rf"\multicolumn{{2}}{{c}}{{{title}}}" for title in words.COLUMNS.values())
    rules = "".join(rf"\cmidrule(lr){{{2 * i + 2}-{2 * i + 3}}}" for i in range(count))
    lines = [table_row("", *spans), rules, table_row("Filters", *["Paper", "Ours"] * count)]
    for stages, rows in words.ROWS.items():
        lines += [
            r"\midrule",
            table_row(rf"\multicolumn{{{2 * count + 1}}}{{@{{}}l}}{{\emph{{{stages}}}}}"),
        ]
        for row in rows:
            cells = ["$" + re.sub("([A-Z])", r"\\mathrm{\1}", row).replace("+", "^+") + "$"]
            for column in words.COLUMNS:
                claim = cell_claim(row, column, suffix)
                record = records.get(claim.id) if claim else None
                cells += [f"{claim.published:.1f}", _ours(claim, record)] if claim else ["", ""]
                shown += [record] if record else []
            lines.append(table_row(*cells))
    caption = [
        rf"Mean per-class recall on Caltech-101 (\%), in Table 1 of {AUTHORS['multistage-2009']}",
        f"and in our runs, where fixed filters have {words.CLASSIFIERS[suffix]}.",
        "That is our variant." if suffix else "",
        latex(label),
        "Each stage's filters are random (R), learned by PSD (U), Gabor (G) or templates (T), and",
        f"$+$ means refined on labels. In the headings, {words.KEY}",
        *_key(shown),
    ]
    return table_float(f"multistage_table1{suffix}", caption, "l" + "rl" * count, lines)


def write_latex(records: Sequence[Record], folder: Path, label: str = "") -> None:
    """Write each of the papers' tables. `label` goes in every caption."""
    testing = {record.id: record for record in records if claim_of(record)}
    tables = [_list(name, testing, label) for name in LISTS]
    tables += [_table1(suffix, testing, label) for suffix in words.CLASSIFIERS]
    for name, text in zip(NAMES, tables, strict=True):
        write_text(folder / f"{name}.tex", text)
