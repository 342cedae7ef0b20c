"""Write the page of a preset's results."""

from stretchnet.common import COMMAND
from stretchnet.figures.page import write_report
from stretchnet.pipeline.job import running_job
from stretchnet.records.studies import load_studies

SAMPLE = (
    "These are reduced runs on small samples of MNIST and Fashion-MNIST, and fill none of the "
    f"papers' rows. A first run leaves some experiments out, and `{COMMAND} all` adds them. "
    "The paper-scale results are [redrawn from the published records]"
    f"(redrawn/README.md). To compute those yourself: `{COMMAND} --config preset=paper`."
)
PAPER = f"These were computed here. `{COMMAND} publish` merges them into `results/published`."

with running_job() as job:
    folder = job.output("page").parent
    introduction = {"sample": SAMPLE, "paper": PAPER}.get(folder.name, "These were computed here.")
    title = f"Results of the {folder.name} preset"
    command = f"{COMMAND} {{}} --config preset={folder.name}"
    studies = load_studies(folder / "studies")
    write_report(folder, title, introduction, job.settings.figures, studies, command)
