"""A search's validation score against the setting that it varies."""

import math
import re
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from stretchnet.common import Json
from stretchnet.papers import words
from stretchnet.papers.figures.frame import COLUMN, PAGE
from stretchnet.papers.figures.marks import METRICS
from stretchnet.records.record import mean_and_sd

LOGARITHMIC_FROM = 8  # The ratio of the largest value to the smallest.
ORDINALS = ("first", "second", "third", "fourth")


def _numbers(values: Sequence[str]) -> list[float] | None:
    try:
        numbers = list(map(float, values))
    except ValueError:
        return None
    return numbers if all(map(math.isfinite, numbers)) else None


def _label(setting: str) -> str:
    stage = re.match(r"network\.([0-3])\.", setting)
    return f"{setting} (the {ORDINALS[int(stage[1])]} stage)" if stage else words.axis(setting)


def _panel(axes: Axes, study: Json) -> None:
    values = [trial["value"] for trial in study["trials"]]
    numbers = _numbers(values)
    points = sorted(
        zip(numbers or range(len(values)), values, study["trials"], strict=True),
        key=lambda point: point[0],
    )
    places, names, trials = zip(*points, strict=True)
    means, sds = zip(*(mean_and_sd(trial["scores"]) for trial in trials), strict=True)
    axes.errorbar(
        places, means, None if sds[0] is None else sds, fmt="o-" if numbers else "o", capsize=2
    )
    if numbers and 0 < LOGARITHMIC_FROM * places[0] <= places[-1]:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    crowded = sum(map(len, names)) > 30
    slant: Json = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(places, names, parse_math=False, **slant)
    axes.margins(0.08 if numbers else 0.5 / len(places), 0.15)
    draws = len(trials[0]["scores"])
    spread = f"mean ± sd over {draws} draws" if draws > 1 else "one draw"
    subject = f"{study['data']['title']}, {words.names([study['experiment']])[0]}"
    axes.set_title(f"{subject}\n{spread}", parse_math=False)
    axes.set_xlabel(_label(study["setting"]))
    axes.set_ylabel(f"validation {METRICS[trials[0]['settings']['dataset']['metric']]}")


def plot_sweep(figure: Figure, studies: Sequence[Json]) -> None:
    """A panel for each search. Numbers lie along the axis, and other values stand side by side."""
    columns = min(len(studies), 2)
    rows = math.ceil(len(studies) / columns)
    figure.set_size_inches(PAGE if columns > 1 else COLUMN, 2.6 * rows)
    for place, study in enumerate(studies, 1):
        _panel(figure.add_subplot(rows, columns, place), study)
