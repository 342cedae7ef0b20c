"""The frame that all figures share: a title, and a footer that says what data they show."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from stretchnet.common import Json
from stretchnet.figures import (
    architecture,
    effects,
    frontier,
    multistage,
    pictures,
    scores,
    theorems,
)
from stretchnet.files import whole_file
from stretchnet.records.claims import caveats
from stretchnet.records.differences import finished_pairs
from stretchnet.records.record import Record, data_title

PLOTS: dict[str, Callable[[Figure, Any], None]] = {
    "iterations": scores.plot_iterations,
    "widths": scores.plot_widths,
    "cost": scores.plot_cost,
    "frontier": frontier.plot_frontier,
    "validation": scores.plot_validation,
    "comparison": scores.plot_comparison,
    "table1": multistage.plot_table1,
    "scatter": multistage.plot_scatter,
    "training_size": multistage.plot_training_size,
    "refinement": multistage.plot_refinement,
    "stimuli": pictures.plot_stimuli,
    "architecture": architecture.plot_architecture,
    "differences": effects.plot_differences,
    "searches": effects.plot_searches,
    "vectors": theorems.plot_vectors,
    "theorems": theorems.plot_limits,
    "bound": theorems.plot_bound,
}
STYLE: dict = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "0.92",
    "lines.markersize": 4.5,
}


def footer(records: Sequence[Record], kind: str) -> list[str]:
    """Each data set, and each caveat with the number of experiments that it applies to."""
    sized = kind != "training_size"
    data = [r.describe_data() if sized else data_title(r.data) for r in records]
    notes = [note for record in records for note in caveats(record)]
    return [f"Data: {line}." for line in dict.fromkeys(data)] + [
        note
        + f" ({notes.count(note)} of the {len(records)} experiments)"
        * (notes.count(note) < len(records))
        for note in dict.fromkeys(notes)
    ]


@contextmanager
def framed(path: Path, title: str, lines: Sequence[str]) -> Iterator[Figure]:
    """A figure that is saved when the block ends."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(7.5, 4.4), dpi=130, layout="constrained")
        yield figure
        figure.suptitle(title, fontsize=11, parse_math=False)
        text = "\n".join(textwrap.fill(line, 130) for line in lines if line)
        figure.supxlabel(text, x=0.01, ha="left", fontsize=7.5, color="0.3", parse_math=False)
        with whole_file(path) as stream:
            figure.savefig(stream, format="png", metadata={"Software": None})


def _subject(
    settings: Json, records: Sequence[Record], studies: Sequence[Json]
) -> tuple[Any, list[str]]:
    """What a figure's plot takes, as far as it has been run, and the footer's lines."""
    kind, by_id = settings["kind"], {study["id"]: study for study in studies}
    if kind == "architecture":
        return settings["shown"], []
    names = {
        "stimuli": [f"stimuli_{name}" for name in settings["experiments"]],
        "searches": settings.get("searches", []),
    } | dict.fromkeys(["vectors", "theorems", "bound"], ("theorems",))
    if kind in names:
        shown = [by_id[name] for name in names[kind] if name in by_id]
        return shown, list(dict.fromkeys(f"Data: {data_title(study['data'])}." for study in shown))
    by_name = {record.id: record for record in records}
    used = [by_name[name] for name in settings["experiments"] if name in by_name]
    pairs = list(finished_pairs(settings.get("pairs", {}), used))
    return pairs if kind == "differences" else used, footer(used, kind)


def draw_figure(
    settings: Json, records: Sequence[Record], studies: Sequence[Json], path: Path, label: str = ""
) -> bool:
    """Draw an entry of `figures` from as much as has run, if anything has."""
    subject, lines = _subject(settings, records, studies)
    if not subject or settings["kind"] not in PLOTS:
        return False
    with framed(path, settings["title"], [label, *lines]) as figure:
        PLOTS[settings["kind"]](figure, subject)
    return True
