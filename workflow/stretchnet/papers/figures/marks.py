"""What figures of scores have in common: points with intervals, their names and their keys."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from stretchnet.common import Json
from stretchnet.papers import words
from stretchnet.papers.claims import is_reduced
from stretchnet.records.record import Record

# A paper's own curve, which lies under ours.
THEIRS: Json = {"linestyle": "--", "linewidth": 0.8, "marker": "x", "markersize": 3, "zorder": 1.9}
SPREAD = "Bars are the standard deviation over draws."
METRICS = {"accuracy": "accuracy (%)", "recall": "mean per-class recall (%)"}


def mark(label: str, shape: str, colour: str, hollow: bool = False) -> Line2D:
    """An entry of a key."""
    face = "white" if hollow else colour
    return Line2D([], [], label=label, ls="", marker=shape, color=colour, mfc=face, mew=0.9)


def point_style(shape: str, colour: str, record: Record) -> Json:
    """Return the style of a score's point, which is hollow for a reduced run."""
    face = "white" if is_reduced(record) else colour
    return {"fmt": shape, "color": colour, "mfc": face, "mew": 0.9, "elinewidth": 0.8}


def error_bars(mean: float, low: float, high: float) -> list[list[float]]:
    """Return the lengths below and above the mean, as Matplotlib takes them."""
    return [[mean - low], [high - mean]]


def daggers(records: Sequence[Record]) -> str:
    """Return a dagger if any of the runs is reduced."""
    return words.DAGGER if is_reduced(*records) else ""


def named(records: Sequence[Record]) -> list[str]:
    """Return each experiment's name in words, with a dagger if the run is reduced."""
    names = words.names([record.id for record in records])
    return [name + daggers([r]) for name, r in zip(names, records, strict=True)]


def timed(records: Sequence[Record]) -> list[str]:
    """As `named`, for a figure of times."""
    names = zip(named(records), records, strict=True)
    return [f"{name} (and a GPU)" if record.cards else name for name, record in names]


def plain_logarithms(axis: Axis, low: float, high: float) -> None:
    """Ticks at round numbers, fewer as the range from `low` to `high` grows."""
    below = {10: (1, 2, 3, 5, 7), 30: (1, 2, 5), 800: (1, 3)}
    steps = next((steps for ratio, steps in below.items() if high < ratio * low), (1,))
    axis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    axis.set_major_formatter("{x:,g}")


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
