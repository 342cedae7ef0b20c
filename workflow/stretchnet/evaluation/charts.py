"""The page's charts. Each is small enough that its text can be read on a phone."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stretchnet.chart_style import STYLE
from stretchnet.common import Json
from stretchnet.evaluation.thumbnails import address

BLUE = "#2a6fb5"
GREY = "#525c6b"


@contextmanager
def _chart(content: io.BytesIO, **labels: str) -> Iterator[Axes]:
    with rc_context(STYLE):
        figure = Figure(figsize=(4, 2.6), dpi=240, layout="constrained")
        axes = figure.subplots()
        yield axes
        axes.set(ylim=(0, 102), **labels)
        figure.savefig(content, format="png", metadata={"Software": None})


def learning_curve(metrics: Json) -> str:
    """Draw the score against the number of training images, and return the picture's address."""
    points = metrics["learning_curve"]["points"]
    sizes = [point["training_images"] for point in points]
    scores = [point["balanced_accuracy"] for point in points]
    intervals = [point["interval"] for point in points]
    chance = metrics["baselines"]["majority"]["balanced_accuracy"]
    content = io.BytesIO()
    with _chart(content, xlabel="images trained on", ylabel="balanced accuracy (%)") as axes:
        axes.fill_between(sizes, *np.transpose(intervals), color=BLUE, alpha=0.15, linewidth=0)
        axes.plot(sizes, scores, "o-", color=BLUE)
        axes.axhline(chance, color=GREY, linestyle="--", linewidth=1, label="guessing")
        axes.set_xscale("log")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        axes.legend(frameon=False)
    return address(content, "png")


def iterations(metrics: Json) -> str:
    """Draw the score against the number of iterations, and return the picture's address."""
    steps = [point["iterations"] for point in metrics["iterations"]]
    scores = [point["balanced_accuracy"] for point in metrics["iterations"]]
    content = io.BytesIO()
    with _chart(content, xlabel="sets of patterns", ylabel="balanced accuracy (%)") as axes:
        axes.plot(steps, scores, "o-", color=BLUE)
        axes.vlines(steps[-1], *metrics["interval"], color=BLUE, alpha=0.3, linewidth=6)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return address(content, "png")
