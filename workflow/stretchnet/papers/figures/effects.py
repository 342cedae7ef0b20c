"""What a change adds: between experiments on test images, and within searches on validation."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stretchnet.chart_style import BLUE, RED
from stretchnet.common import Json
from stretchnet.papers import words
from stretchnet.papers.differences import Paired
from stretchnet.papers.figures.frame import COLUMN, GREY, Key
from stretchnet.papers.figures.marks import daggers, mark, name_rows
from stretchnet.records.record import Record

BARS: Json = {"elinewidth": 0.7, "capsize": 2, "capthick": 0.7}
VERDICTS = {
    "helps": (">", BLUE),
    "hurts": ("<", RED),
    "no clear effect": ("o", GREY),
    "one draw": ("x", "black"),
}


def _plot(figure: Figure, rows: Sequence[tuple[str, Paired]], scored: str) -> Key:
    width = 1.45 + 0.05 * max(len(label) for label, _ in rows)
    figure.set_size_inches(max(COLUMN, width), 0.5 + 0.16 * len(rows))
    axes = figure.subplots()
    verdicts = [paired.verdict() for _, paired in rows]
    for place, (_, paired) in enumerate(rows):
        mean, half = paired.difference()
        shape, colour = VERDICTS[verdicts[place]]
        axes.errorbar(mean, place, xerr=half, fmt=shape, color=colour, markersize=3, **BARS)
    axes.axvline(0, color="0.3", linewidth=0.6)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    name_rows(axes, [label for label, _ in rows])
    axes.set_xlabel(f"change in {scored}\nscore (points)")
    marks = [mark(verdict, *style) for verdict, style in VERDICTS.items() if verdict in verdicts]
    return Key(marks, ["Bars are 95% intervals by Student's t, paired by draw."])


def plot_differences(figure: Figure, pairs: Sequence[tuple[str, Record, Record]]) -> Key:
    """Plot what each change adds to the test score, paired by draw."""
    rows = [(change + daggers(both), Paired.of(*both)) for change, *both in pairs]
    return _plot(figure, rows, "test")


def plot_searches(figure: Figure, studies: Sequence[Json]) -> Key:
    """Plot what each value of a search adds to its first."""
    mixed = len({study["data"]["title"] for study in studies}) > 1
    rows = [
        (
            words.change(study["setting"], first["value"], trial["value"])
            + (f" ({study['data']['title']})" if mixed else ""),
            Paired(first["scores"], trial["scores"]),
        )
        for study in studies
        for first in study["trials"][:1]
        for trial in study["trials"][1:] or [first]
    ]
    return _plot(figure, rows, "validation")
