"""The frame that all figures share: a title, and a footer that says what data they show."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from stretchnet.common import Json
from stretchnet.figures.plots import PLOTS
from stretchnet.files import whole_file
from stretchnet.records.claims import caveats
from stretchnet.records.record import Record

STYLE: dict = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "0.92",
    "lines.markersize": 4.5,
}


def footer(records: Sequence[Record], label: str) -> str:
    lines = [" ".join([f"Data: {r.describe_data()}.", *caveats(r)]) for r in records]
    return "\n".join(textwrap.fill(line, 130) for line in dict.fromkeys([label, *lines]) if line)


def draw_figure(settings: Json, records: Sequence[Record], path: Path, label: str = "") -> None:
    """Draw an entry of a preset's `figures` from those of its experiments that have a record."""
    by_name = {record.id: record for record in records}
    shown = [by_name[name] for name in settings.get("experiments", by_name) if name in by_name]
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 4.4), dpi=130, layout="constrained")
        figure.suptitle(settings["title"], fontsize=11, parse_math=False)
        if shown:
            PLOTS[settings["kind"]](figure, shown)
        else:
            figure.text(0.5, 0.5, "Not run: there is no record to draw.", ha="center")
        figure.supxlabel(
            footer(shown, label), x=0.01, ha="left", fontsize=7.5, color="0.3", parse_math=False
        )
        with whole_file(path) as stream:
            figure.savefig(stream, format="png", metadata={"Software": None})
