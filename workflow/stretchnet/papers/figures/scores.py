"""Figures of scores against iterations, width and C."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, groupby

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from stretchnet.chart_style import PALETTE, RED
from stretchnet.papers.claims import claim_of
from stretchnet.papers.curves import curve_beside
from stretchnet.papers.figures.frame import COLUMN, GREY, PAGE, SHAPES, Key
from stretchnet.papers.figures.marks import METRICS, SPREAD, THEIRS, named, plain_logarithms
from stretchnet.records.record import Record, mean_and_sd


def _draws(records: Sequence[Record]) -> str:
    least, most = (pick(len(record.draws) for record in records) for pick in (min, max))
    return f"{least} to {most} draws" if least < most else f"{most} draw{'s' if most > 1 else ''}"


def _key(axes: Axes, records: Sequence[Record]) -> Key:
    spread = [SPREAD] if any(len(record.draws) > 1 for record in records) else []
    return Key(axes.get_legend_handles_labels()[0], spread)


def _papers_curve(axes: Axes, records: Sequence[Record], label: str) -> None:
    curves = [curve for curve in map(curve_beside, records) if curve]
    for points in dict.fromkeys(tuple(curve.items()) for curve in curves):
        axes.plot(*zip(*points, strict=True), color="black", label=label, **THEIRS)


def plot_iterations(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot the test score against the number of iterations, T."""
    axes = figure.subplots()
    for record, name, shape in zip(records, named(records), cycle(SHAPES)):
        curves = [
            {point["iterations"]: point[record.metric] for point in draw.get("curve", [])}
            | {record.settings.get("iterations", 1): draw["test"][record.metric]}
            for draw in record.draws
        ]
        steps = sorted(curves[0])
        means, sds = zip(*(mean_and_sd([c[t] for c in curves]) for t in steps), strict=True)
        label = f"{name} ({_draws([record])})"
        axes.errorbar(steps, means, [sd or 0 for sd in sds], marker=shape, label=label)
    _papers_curve(axes, records, "The paper's")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel="iterations averaged, T", ylabel=f"test {METRICS[records[0].metric]}")
    return _key(axes, records)


def plot_widths(figure: Figure, records: Sequence[Record]) -> Key:
    """Finite widths as a curve for each activation, and the other experiments as lines."""

    def activation(record: Record) -> str:
        return record.settings.get("activation", "relu").replace("relu", "ReLU")

    axes = figure.subplots()
    finite = [record for record in records if "width" in record.settings]
    groups = groupby(sorted(finite, key=activation), key=activation)
    for (name, group), shape in zip(groups, cycle(SHAPES)):
        by_width = sorted(group, key=lambda record: record.settings["width"])
        means, sds = zip(*(record.score() for record in by_width), strict=True)
        widths = [r.settings["width"] for r in by_width]
        label = f"Stretched, {name}"
        label += f" ({_draws(by_width)})"
        axes.errorbar(widths, means, [sd or 0 for sd in sds], marker=shape, label=label)
    for record in (record for record in records if "width" not in record.settings):
        infinite = record.settings.get("stretch", True)
        mean, sd = record.score()
        label = "Infinite L" if infinite else f"Not stretched, {activation(record)}"
        style = ("--", GREY) if infinite else (":", RED)
        axes.axhline(mean, ls=style[0], color=style[1], label=f"{label} ({_draws([record])})")
        if sd:
            axes.axhspan(mean - sd, mean + sd, color="0.75", alpha=0.3, linewidth=0)
    _papers_curve(axes, finite, "The paper's, stretched")
    for record in (record for record in records if "width" not in record.settings):
        for score in curve_beside(record).values():
            axes.axhline(score, color="black", ls=":", lw=0.8, label="The paper's, not stretched")
    widths = sorted({record.settings["width"] for record in finite})
    axes.set_xscale("log")
    axes.set_xticks(widths, [f"{width:,}" for width in widths])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel="stretched units, L", ylabel=f"test {METRICS[records[0].metric]}")
    return _key(axes, records)


def _panels(
    figure: Figure, records: Sequence[Record], height: float
) -> Iterator[tuple[Axes, list[Record]]]:
    """Yield titled axes of that height in inches for each data set, with its records."""

    def data(record: Record) -> tuple[str, str]:
        return record.data["title"], record.metric

    panels = [list(group) for _, group in groupby(sorted(records, key=data), key=data)]
    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    figure.set_size_inches(PAGE if columns > 1 else COLUMN, height * rows)
    for place, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.set_title(panel[0].data["title"], loc="left", parse_math=False)
        yield axes, panel


def plot_penalties(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot the test score against a fixed C. An experiment that chooses its C is a line."""
    marks: dict[object, Artist] = {}
    for axes, panel in _panels(figure, records, 2.3):
        fixed = [record for record in panel if len(record.settings["classifier"]["c_grid"]) == 1]
        points = sorted((record.draws[0]["c"], *record.score()) for record in fixed)
        if points:
            grid, means, sds = zip(*points, strict=True)
            axes.errorbar(grid, means, [sd or 0 for sd in sds], marker="o", label="C fixed")
        chosen = [record for record in panel if record not in fixed]
        for record, name, colour in zip(chosen, named(chosen), cycle(PALETTE[1:])):
            axes.axhline(record.score()[0], color=colour, label=f"{name}, C chosen")
            claim = claim_of(record)
            if claim:
                label = f"The paper's, {name.partition(',')[0].lower()}"
                axes.axhline(claim.published, color=colour, ls="--", lw=0.8, label=label)
        axes.set(xscale="log", xlabel="C", ylabel=f"test {METRICS[panel[0].metric]}")
        plain_logarithms(axes.xaxis, *axes.get_xlim())
        marks |= {mark.get_label(): mark for mark in axes.get_legend_handles_labels()[0]}
    return Key(list(marks.values()), [SPREAD])


def plot_validation(figure: Figure, records: Sequence[Record]) -> None:
    """Plot the validation score against C."""
    for axes, panel in _panels(figure, records, 3):
        for record, name, shape in zip(panel, named(panel), cycle(SHAPES)):
            grid = [trial["c"] for trial in record.draws[0]["validation"]]
            trials = zip(*(draw["validation"] for draw in record.draws), strict=True)
            means = [mean_and_sd([trial["score"] for trial in same])[0] for same in trials]
            axes.semilogx(grid, means, marker=shape, label=f"{name} ({_draws([record])})")
        plain_logarithms(axes.xaxis, *axes.get_xlim())
        axes.set(xlabel="C", ylabel=f"validation {METRICS[panel[0].metric]}")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2))
