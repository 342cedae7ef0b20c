"""The results at a glance: on each data set, the papers' best score, our run, and our recipe."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from stretchnet.common import Json
from stretchnet.papers.claims import best_published, claim_of
from stretchnet.papers.figures.frame import COLUMN, PAGE, Key
from stretchnet.papers.figures.frontier import FAMILIES
from stretchnet.papers.figures.marks import daggers, error_bars
from stretchnet.papers.uncertainty import METHOD, score_estimate
from stretchnet.records.record import Record, family, known_copy

CLAIMED = "the papers' best"
REPLICATED = "our replication"
HATCHED: Json = {"hatch": "////", "edgecolor": "white", "linewidth": 0}


class Bar(NamedTuple):
    """A score, with the record that measured it unless it is a paper's."""

    kind: str
    colour: str
    score: float
    record: Record | None = None


def _kind(record: Record) -> str:
    claim = claim_of(record)
    if claim and not claim.variant_of and claim.published == best_published(record.data["source"]):
        return REPLICATED
    return FAMILIES[family(record.settings)][0]


def _bars(records: Sequence[Record]) -> list[Bar]:
    """Return the bars of one data set. A sample has no bar of the papers'."""
    best = best_published(records[0].data["source"])
    bars = [Bar(CLAIMED, "0.62", best)] if best else []
    for record in records:
        *_, colour = FAMILIES[family(record.settings)]
        bars.append(Bar(_kind(record), colour, record.score()[0], record))
    return bars


def _draw(axes: Axes, place: float, bar: Bar) -> None:
    text = f"{bar.score:.{2 if bar.score > 99 else 1}f}"
    style: Json = {}
    top = bar.score
    if bar.record:
        mean, low, top = score_estimate(bar.record)
        axes.errorbar(place, mean, error_bars(mean, low, top), color="0.15", elinewidth=0.8)
        text += daggers([bar.record])
        style = {} if bar.record.data["verified"] else HATCHED
    axes.bar(place, bar.score, 0.92, facecolor=bar.colour, **style)
    axes.text(place, min(top, 100) + 1, text, ha="center", va="bottom", size=8.5)


def _heading(records: Sequence[Record]) -> str:
    lines = [records[0].data["title"]]
    if records[0].metric == "recall":
        lines.append("(mean per-class recall)")
    if records[0].draws[0].get("official_folds"):
        lines.append(f"(ours on all {records[0].images['train']:,} labels)")
    unverified = [record.data for record in records if not record.data["verified"]]
    if unverified:
        copy = known_copy(unverified[0])
        lines.append(f"(ours on a {copy['kind']} copy)" if copy else "(unverified copy)")
    return "\n".join(lines)


def _folds_note(records: Sequence[Record]) -> str:
    """Give the scores on a data set's official folds, which have fewer labels than the bars."""
    folded = [record for record in records if record.draws[0].get("official_folds")]
    if not folded:
        return ""
    scores = []
    for record in folded:
        mean = statistics.fmean(fold[record.metric] for fold in record.folds)
        scores.append(f"{_kind(record)} scores {mean:.1f}")
    folds = f"{folded[0].data['title']}'s official folds of {folded[0].folds[0]['train']:,} labels"
    return f"On {folds}, {' and '.join(scores)}."


def plot_overview(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot a group of bars for each data set, on an axis that starts at zero."""
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(record.data["source"], []).append(record)
    figure.set_size_inches(PAGE if len(groups) > 2 else COLUMN, 2.6)
    axes = figure.subplots()
    colours = {}
    centres = []
    start = 0.0
    for group in groups.values():
        bars = _bars(group)
        for number, bar in enumerate(bars):
            _draw(axes, start + number, bar)
            colours[bar.kind] = bar.colour
        centres.append(start + (len(bars) - 1) / 2)
        start += len(bars) + 0.8
    axes.set_xticks(centres, list(map(_heading, groups.values())), parse_math=False, size=8.5)
    axes.tick_params(axis="x", length=0)
    axes.set(ylim=(0, 108), ylabel="test accuracy (%)")
    axes.spines["left"].set_bounds(0, 100)
    axes.grid(False)
    marks = [Patch(color=colour, label=kind) for kind, colour in colours.items()]
    if not all(record.data["verified"] for record in records):
        marks.append(Patch(facecolor="0.3", label="on unverified data", **HATCHED))
    notes = [f"Lines are {METHOD}"]
    if CLAIMED in colours:
        notes.append("The papers' best leaves out what they quote from others.")
    return Key(marks, [*notes, *map(_folds_note, groups.values())])
