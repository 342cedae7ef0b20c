"""Plots an entry of `figures` from as much as has run."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from stretchnet.common import Json
from stretchnet.config.experiment import Experiment
from stretchnet.config.figure_settings import FigureSettings
from stretchnet.papers import words
from stretchnet.papers.claims import REDUCED_RUN, Caveat, caveats
from stretchnet.papers.differences import finished_pairs
from stretchnet.papers.figures import (
    architecture,
    comparison,
    effects,
    frontier,
    multistage,
    overview,
    pictures,
    scores,
    sweep,
    table1,
    theorem_plots,
)
from stretchnet.papers.figures.frame import Key, save_framed
from stretchnet.records.record import Record, data_title
from stretchnet.records.studies import credit

PLOTS: dict[str, Callable[[Figure, Any], Key | None]] = {
    "iterations": scores.plot_iterations,
    "widths": scores.plot_widths,
    "penalties": scores.plot_penalties,
    "validation": scores.plot_validation,
    "cost": comparison.plot_cost,
    "frontier": frontier.plot_frontier,
    "overview": overview.plot_overview,
    "comparison": comparison.plot_comparison,
    "table1": table1.plot_table1,
    "scatter": table1.plot_scatter,
    "training_size": multistage.plot_training_size,
    "refinement": multistage.plot_refinement,
    "differences": effects.plot_differences,
    "searches": effects.plot_searches,
    "sweep": sweep.plot_sweep,
    "stimuli": pictures.plot_stimuli,
    "stage": pictures.plot_stage,
    "examples": pictures.plot_examples,
    "architecture": architecture.plot_architecture,
    "vectors": theorem_plots.plot_vectors,
    "theorems": theorem_plots.plot_limits,
    "bound": theorem_plots.plot_bound,
}


class Results(NamedTuple):
    """All that figures are plotted from."""

    records: Sequence[Record]
    studies: Sequence[Json]
    diagrams: dict[str, Experiment]  # The experiments that are shown by their settings alone.


def _data(descriptions: Iterable[str]) -> str:
    return f"Data: {'; '.join(dict.fromkeys(descriptions))}."


def footer(records: Sequence[Record], kind: str) -> list[str]:
    """Name each data set, and each kind of caveat with the experiments that it applies to."""
    brief = kind in ("training_size", "frontier", "overview")
    lines = [_data(data_title(r.data) if brief else r.describe_data() for r in records)]
    by_kind: dict[str, list[Caveat]] = {}
    for record in records:
        for caveat in caveats(record):
            by_kind.setdefault(caveat.kind, []).append(caveat)
    for first, *others in by_kind.values():
        shared = first if set(others) <= {first} else Caveat(first.kind)
        line = str(shared)
        if shared.kind == REDUCED_RUN:
            line = f"{words.DAGGER}\N{NO-BREAK SPACE}{line}"
        count = 1 + len(others)
        if count < len(records):
            line = f"{line.removesuffix('.')} ({count} of the {len(records)} experiments)."
        lines.append(line)
    return lines


def _pictures(settings: FigureSettings, studies: Sequence[Json]) -> tuple[list[Json], list[str]]:
    for study in studies:
        if (study.get("shows"), study.get("experiment")) == (
            settings.kind,
            settings.experiments[0],
        ):
            source = credit(study["data"]) or data_title(study["data"])
            return [study], [f"Images: {source}. We preprocessed them."]
    return [], []


def _subject(settings: FigureSettings, results: Results) -> tuple[Any, list[str]]:
    """Return what a figure's plot takes, and the footer's lines."""
    if settings.source == "settings":
        return results.diagrams[settings.experiments[0]], []
    if settings.source == "images":
        return _pictures(settings, results.studies)
    if settings.studies:
        by_id = {study["id"]: study for study in results.studies}
        shown = [by_id[name] for name in settings.studies if name in by_id]
        return shown, [_data(data_title(study["data"]) for study in shown)]
    by_name = {record.id: record for record in results.records}
    used = [by_name[name] for name in settings.experiments if name in by_name]
    if settings.source != "pairs":
        return used, footer(used, settings.kind)
    return list(finished_pairs(settings.pairs, used)), footer(used, settings.kind)


def plot_figure(settings: FigureSettings, results: Results, path: Path, label: str = "") -> bool:
    """Write `path` and a PDF beside it, and return whether there was anything to plot."""
    subject, lines = _subject(settings, results)
    if subject:
        plot = PLOTS[settings.kind]
        save_framed(path, settings.title, lambda figure: plot(figure, subject), [*lines, label])
    return bool(subject)
