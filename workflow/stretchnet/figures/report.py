"""The published tables, figures and page, made from the published records alone."""

from pathlib import Path

from stretchnet.experiment import Experiment
from stretchnet.figures.page import write_report
from stretchnet.figures.plotting import Results, plot_figure
from stretchnet.records.figures import Figures
from stretchnet.records.record import load_records
from stretchnet.records.studies import load_studies
from stretchnet.records.tables import write_tables


def remake(
    published: Path,
    figures: Figures,
    diagrams: dict[str, Experiment],
    folder: Path,
    label: str = "",
) -> None:
    """Write the paper preset's tables, figures and page from the records in `published`."""
    records = load_records(published / "records")
    studies = load_studies(published / "studies")
    write_tables(records, studies, figures, folder, label)
    (folder / "figures").mkdir(exist_ok=True)
    results = Results(records, studies, diagrams)
    plotted = {
        name: settings
        for name, settings in figures.items()
        if plot_figure(settings, results, folder / "figures" / f"{name}.png", label)
    }
    introduction = f"{label} The `publish` target generates this from the paper preset's records."
    if withheld := [
        name for name in figures if figures[name].source == "images" and name not in plotted
    ]:
        names = " and ".join(f"`{name}`" for name in withheld)
        introduction += f" No pictures are published for {names}, so only a run plots them."
    command = "./run {} --config preset=paper"
    write_report(folder, "Published results", introduction.strip(), plotted, studies, command)
