"""The published tables, figures and page, drawn from the published records alone."""

from pathlib import Path

from stretchnet.common import Json
from stretchnet.figures.draw import draw_figure
from stretchnet.figures.page import write_report
from stretchnet.records.record import load_records
from stretchnet.records.studies import load_studies
from stretchnet.records.tables import write_tables

ILLUSTRATED = "stage", "examples"  # The kinds of figure that the rule `illustrate` draws.


def redraw(published: Path, figures: Json, folder: Path, label: str = "") -> None:
    """Write the paper preset's tables, figures and page from the records in `published`."""
    records, studies = load_records(published / "records"), load_studies(published / "studies")
    write_tables(records, studies, figures, folder, label)
    (folder / "figures").mkdir(exist_ok=True)
    drawn = {
        name: settings
        for name, settings in figures.items()
        if draw_figure(settings, records, studies, folder / "figures" / f"{name}.png", label)
    }
    introduction = f"{label} The `publish` target generates this from the paper preset's records."
    if withheld := [name for name in figures if figures[name]["kind"] in ILLUSTRATED]:
        names = " and ".join(f"`{name}`" for name in withheld)
        introduction += f" {names} show a data set's own images, so only a run draws them."
    command = "./run {} --config preset=paper"
    write_report(folder, "Published results", introduction.strip(), drawn, studies, command)
