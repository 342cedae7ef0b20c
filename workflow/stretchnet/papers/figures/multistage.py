"""The 2009 paper's Figure 3, and the course of refinement."""

from collections.abc import Sequence
from itertools import cycle, groupby

from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullLocator

from stretchnet.papers.curves import curve_beside
from stretchnet.papers.figures.frame import PAGE, SHAPES, Key
from stretchnet.papers.figures.marks import METRICS, SPREAD, THEIRS, named, plain_logarithms
from stretchnet.records.record import Record


def _series(record: Record) -> str:
    stage = record.settings["network"][0]
    layers = [] if stage["rectifier"] == "none" else [stage["rectifier"]]
    if stage["normalise"]:
        layers.append("N")
    filters = "refined" if "refinement" in record.settings else "fixed"
    return f"{filters}, with {' and '.join(layers) or 'neither'}"


def _size(record: Record) -> float:
    return record.images["train"] / record.images["classes"]


def plot_training_size(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot the test error against the number of training images."""
    axes = figure.subplots()
    marks = []
    groups = groupby(sorted(records, key=_series), key=_series)
    for (label, group), shape in zip(groups, cycle(SHAPES)):
        by_size = sorted(group, key=_size)
        sizes = list(map(_size, by_size))
        errors = [100 - record.score()[0] for record in by_size]
        marks += axes.loglog(sizes, errors, marker=shape, markersize=3, label=label)
        spreads = [record.score()[1] or 0 for record in by_size]
        axes.errorbar(sizes, errors, spreads, ls="", color=marks[-1].get_color(), elinewidth=0.8)
        theirs = curve_beside(by_size[-1])
        errors = [100 - score for score in theirs.values()]
        axes.plot(list(theirs), errors, color=marks[-1].get_color(), **THEIRS)
    if any(map(curve_beside, records)):
        marks.append(Line2D([], [], label="the paper's", color="0.3", **THEIRS))
    sizes = sorted(set(map(_size, records)))
    axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    low, high = axes.get_ylim()
    plain_logarithms(axes.yaxis, low, high)
    axes.set(xlabel="training images a class", ylabel="test error (%)")
    spread = [SPREAD] if any(len(record.draws) > 1 for record in records) else []
    return Key(marks, ["abs is the rectifier, and N is contrast normalisation.", *spread])


def plot_refinement(figure: Figure, records: Sequence[Record]) -> Key:
    """Plot the losses and validation scores of refinement, epoch by epoch."""
    figure.set_size_inches(PAGE, 2.5)
    loss, score = figure.subplots(1, 2)
    marks = []
    refined = [record for record in records if "refinement" in record.settings]
    for record, name, shape in zip(refined, named(refined), cycle(SHAPES)):
        rows = record.draws[0]["epochs"]
        epochs, training, validation, scores = (
            [row[key] for row in rows] for key in ("epoch", "loss", "validation_loss", "validation")
        )
        marks += score.plot(epochs, scores, marker=shape, markersize=3, label=name)
        loss.semilogy(epochs[1:], training[1:], marker=shape, markersize=3, c=marks[-1].get_color())
        loss.semilogy(epochs, validation, "--", color=marks[-1].get_color())
    plain_logarithms(loss.yaxis, *loss.get_ylim())
    loss.set(title="training (solid) and validation (dashed)", ylabel="cross-entropy (nats)")
    score.set(title="first draw", ylabel=f"validation {METRICS[records[0].metric]}")
    for axes in loss, score:
        axes.set_xlabel("epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return Key(marks)
