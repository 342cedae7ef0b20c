"""The frame that all figures share: a title, a key, and a footer that says what data they show."""

import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.transforms import Bbox

from stretchnet.chart_style import STYLE
from stretchnet.files import whole_file
from stretchnet.papers.figures.labels import SMALL, place_labels

COLUMN = 3.5  # The width of one column, in inches. Figures print at 1 to 1.
PAGE = 7.2  # The width of two.
GAP = 0.05  # The inches between the parts of a figure.
GREY = "0.4"
SHAPES = "osD^vP"
UNDATED: dict[str, Any] = {"png": {"Software": None}, "pdf": {"CreationDate": None}}


class Key(NamedTuple):
    """What a plot asks to have beneath it: a legend of labelled `marks`, and `notes`."""

    marks: Sequence[Artist] = ()
    notes: Sequence[str] = ()


def _wrapped(text: str, inches: float, size: float) -> str:
    return textwrap.fill(text, int(inches * 72 / (0.52 * size)))


def _frame(figure: Figure, title: str, key: Key, lines: Sequence[str]) -> None:
    """Lay it out. The figure grows, so that the plot keeps the height that it asked for."""
    width, height = figure.get_size_inches()
    style: dict = {"transform": figure.dpi_scale_trans, "parse_math": False}

    def inches(part: Artist) -> float:
        return part.get_window_extent().height / figure.dpi + GAP

    text = _wrapped(" ".join(filter(None, [*key.notes, *lines])), width - 2 * GAP, SMALL)
    below = GAP + inches(figure.text(GAP, GAP, text, va="bottom", size=SMALL, c="0.25", **style))
    if key.marks:
        longest = 0.45 + 0.052 * max(len(str(mark.get_label())) for mark in key.marks)
        legend = figure.legend(
            handles=key.marks,
            loc="lower center",
            bbox_to_anchor=(width / 2, below),
            bbox_transform=figure.dpi_scale_trans,
            ncols=max(1, int(width / longest)),
            borderaxespad=0,
            columnspacing=1.2,
            handletextpad=0.5,
        )
        below += inches(legend)
    title = re.sub(r"\(.{,30}\)", lambda aside: aside[0].replace(" ", "\N{NO-BREAK SPACE}"), title)
    text = _wrapped(title, width - 2 * GAP, 9.5)
    heading = figure.text(GAP, below + height + GAP, text, va="bottom", size=8.5, **style)
    total = below + height + GAP + inches(heading)
    figure.set_figheight(total)
    ConstrainedLayoutEngine(rect=(0, below / total, 1, height / total)).execute(figure)
    for axes in figure.axes:  # The solver's last digits vary between runs, and a PDF shows them.
        axes.set_position(Bbox(axes.get_position(original=True).get_points().round(7)))
    place_labels(figure)


def framed(title: str, plot: Callable[[Figure], Key | None], lines: Sequence[str]) -> Figure:
    """Call it, and save the figure, within `STYLE`."""
    figure = Figure(figsize=(COLUMN, 2.5), dpi=200)
    FigureCanvasAgg(figure)
    _frame(figure, title, plot(figure) or Key(), lines)
    return figure


def save_framed(
    path: Path, title: str, plot: Callable[[Figure], Key | None], lines: Sequence[str]
) -> None:
    """As PNG and as PDF. The same figure gives the same bytes."""
    with matplotlib.rc_context(STYLE):
        figure = framed(title, plot, lines)
        for kind, metadata in UNDATED.items():
            with whole_file(path.with_suffix(f".{kind}")) as stream:
                figure.savefig(stream, format=kind, metadata=metadata)
