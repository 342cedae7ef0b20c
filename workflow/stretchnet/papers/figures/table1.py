"""The 2009 paper's Table 1 beside ours, with the authors' classifier, a converged one, or both."""

import math
import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from stretchnet.chart_style import PALETTE
from stretchnet.common import Json, StretchnetError
from stretchnet.papers import words
from stretchnet.papers.claims import REDUCED, Claim, cell_claim, claim_of, is_reduced
from stretchnet.papers.figures.frame import COLUMN, PAGE, SHAPES, Key
from stretchnet.papers.figures.labels import SMALL, name_point
from stretchnet.papers.figures.marks import daggers, error_bars, mark, name_rows, point_style
from stretchnet.papers.judging import tolerance_of
from stretchnet.papers.uncertainty import METHOD, score_estimate
from stretchnet.records.record import Record

ROWS = {row: name for rows in words.ROWS.values() for row, name in rows.items()}
NAMED = 5  # The scatter names this many of the cells that are furthest from the paper's.


class Cell(NamedTuple):
    """A cell of Table 1, with our record of it if there is one."""

    row: str
    column: str
    claim: Claim
    record: Record | None

    @property
    def gap(self) -> float:
        """Our score less the paper's, or NaN if the cell has not run."""
        return self.record.score()[0] - self.claim.published if self.record else math.nan


def _comparable(records: Sequence[Record]) -> Sequence[Record]:
    """Return the records on the paper's data, if there are any. No other may be set beside it."""
    return [record for record in records if claim_of(record)] or records


def _tables(records: Sequence[Record]) -> dict[str, list[Cell]]:
    """By their titles: each that the records hold a cell of its own for, or else the paper's."""
    by_name = {record.id: record for record in _comparable(records)}
    tables = {}
    for suffix in words.CLASSIFIERS:
        places = [(row, column) for row in ROWS for column in words.COLUMNS]
        claims = {place: cell_claim(*place, suffix) for place in places}
        tables[suffix] = [
            Cell(*place, claim, by_name.get(claim.id)) for place, claim in claims.items() if claim
        ]
    shared = set.intersection(*({cell.claim.id for cell in cells} for cells in tables.values()))
    titled = {}
    for suffix, cells in tables.items():
        own = [c.record for c in cells if c.record and c.claim.id not in shared]
        if own:
            title = f"Fixed filters with {words.CLASSIFIERS[suffix]}"
            if suffix:
                title += " (our variant)"
            elif not any(map(claim_of, own)):
                title = ""  # They need not have that classifier.
            titled[title] = cells
    return titled or {"": tables[""]}


def _shades() -> Json:
    """White within the tolerance, and darker at 2.5 and 5 times that."""
    ends = tolerance_of("table1_R_avg") * np.array([1, 2.5, 5])
    colours = colormaps["RdBu"]([0.24, 0.33, 0.42, 0.5, 0.58, 0.67, 0.76])
    norm = BoundaryNorm([*-ends[::-1], *ends], len(colours), extend="both")
    return {"norm": norm, "cmap": ListedColormap(colours)}


def _texts(cell: Cell, real: bool) -> Iterator[str]:
    if cell.record:
        mean, sd = cell.record.score()
        spread = "" if sd is None else f" ± {sd:.1f}"
        yield f"{mean:.1f}{spread}{daggers([cell.record])}"
    else:
        yield "not run"
    if real:
        yield f"({cell.claim.published:.1f})"


def _grid(axes: Axes, cells: Sequence[Cell], real: bool) -> None:
    rows = list(dict.fromkeys(cell.row for cell in cells))
    columns = list(words.COLUMNS)
    gaps = np.full((len(rows), len(columns)), np.nan)
    for cell in cells:
        x = columns.index(cell.column)
        y = rows.index(cell.row)
        gaps[y, x] = cell.gap if real else 0
        axes.text(x, y, "  ".join(_texts(cell, real)), ha="center", va="center", size=SMALL)
    edges = (np.arange(count + 1) - 0.5 for count in gaps.shape[::-1])
    axes.pcolormesh(*edges, gaps, ec="white", lw=1, **_shades())
    axes.axhline(sum(row in words.ROWS["One stage"] for row in rows) - 0.5, c="black", lw=0.6)
    name_rows(axes, [f"{ROWS[row]} ({row})" for row in rows])
    axes.set_xticks(range(len(columns)), list(words.COLUMNS.values()))
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.spines[["top", "bottom"]].set_visible(True)
    axes.spines["left"].set_visible(False)
    axes.grid(False)


def plot_table1(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot the 2009 paper's Table 1 with our scores."""
    tables = _tables(records)
    real = any(map(claim_of, records))
    for title in list(tables)[1:]:  # It need not repeat the first one's cells.
        tables[title] = [cell for cell in tables[title] if cell.claim.variant_of]
    rows = [len({cell.row for cell in cells}) for cells in tables.values()]
    figure.set_size_inches(PAGE, sum(0.21 * count + 0.45 for count in rows) + 0.45 * real)
    panels = figure.subplots(len(rows), height_ratios=rows, squeeze=False)[:, 0]
    for axes, (title, cells) in zip(panels, tables.items(), strict=True):
        _grid(axes, cells, real)
        axes.set_title(title, loc="left")
    if real:
        label = "ours less the paper's (points)"
        place: Json = {"location": "bottom", "shrink": 0.4, "aspect": 30, "pad": 0.03}
        figure.colorbar(ScalarMappable(**_shades()), ax=panels, label=label, **place)
    brackets = ", with the paper's in brackets" if real else ""
    cell = (
        f"Each cell is our mean per-class recall (%) ± its standard deviation over draws{brackets}."
    )
    stages = "Networks above the line have one stage, and those below it have two."
    return Key(notes=[cell, stages, f"In the headings, {words.KEY}"])


def _scatter(axes: Axes, cells: Sequence[Cell], title: str) -> None:
    tolerance = tolerance_of(cells[0].claim.id)
    axes.axhspan(-tolerance, tolerance, color="0.9", linewidth=0, zorder=0)
    axes.axhline(0, color="0.5", linewidth=0.5)
    for cell in cells:
        assert cell.record
        number = list(words.COLUMNS).index(cell.column)
        bars = score_estimate(cell.record)
        style = point_style(SHAPES[number], PALETTE[number], cell.record)
        axes.errorbar(cell.claim.published, cell.gap, error_bars(*bars), **style)
    for cell in sorted(cells, key=lambda cell: -abs(cell.gap))[:NAMED]:
        if abs(cell.gap) > tolerance:
            name_point(axes, cell.row, (cell.claim.published, cell.gap))
    gaps = [abs(cell.gap) for cell in cells if cell.record]
    if gaps:
        title += f"\n{len(gaps)} cells, {statistics.fmean(gaps):.1f} points off on average"
    axes.set_title(title.strip(), loc="left", parse_math=False, size=7.5)
    axes.set(xlim=(0, 75), ylabel="ours less the paper's (points)")
    axes.margins(y=0.1)


def _scores_alone(figure: Figure, cells: Sequence[Cell]) -> Key:
    """Plot cells that ran on other data than the paper's, with none of the paper's numbers."""
    scored = {cell.claim.id: cell.record for cell in cells if cell.record}
    figure.set_size_inches(COLUMN, 0.8 + 0.2 * len(scored))
    axes = figure.subplots()
    for row, record in enumerate(scored.values()):
        style = point_style(SHAPES[0], PALETTE[0], record)
        axes.errorbar(record.score()[0], row, xerr=error_bars(*score_estimate(record)), **style)
    name_rows(axes, [name.removeprefix("table1_") for name in scored])
    axes.set_xlabel("our score (%)")
    reason = "These did not run on the paper's data, so its numbers are not shown."
    return Key(notes=[reason, f"Bars are {METHOD}"])


def plot_scatter(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot each cell's distance from the paper's number."""
    records = _comparable(records)
    tables = {title: [c for c in cells if c.record] for title, cells in _tables(records).items()}
    if not all(tables.values()):
        raise StretchnetError("A `scatter` figure needs experiments that are cells of Table 1.")
    if not any(map(claim_of, records)):
        return _scores_alone(figure, [cell for cells in tables.values() for cell in cells])
    figure.set_size_inches(COLUMN, 0.3 + 2.3 * len(tables))
    panels = figure.subplots(len(tables), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (title, cells) in zip(panels, tables.items(), strict=True):
        _scatter(axes, cells, title)
    panels[-1].set_xlabel("the paper's mean per-class recall on Caltech-101 (%)")
    marks: list = list(map(mark, words.COLUMNS.values(), SHAPES, PALETTE))
    marks.append(Patch(color="0.9", label="the tolerance"))
    if is_reduced(*records):
        marks.append(mark(REDUCED, "o", "0.3", hollow=True))
    rows = "R is random filters, U is PSD, G is Gabor, T is templates, and + is refined;"
    return Key(marks, [rows, words.KEY, f"Bars are {METHOD}"])
