"""Remake the published results, labelled so that they are not taken for this run's."""

from pathlib import Path

from stretchnet.papers.report import remake
from stretchnet.pipeline.job import running_job

LABEL = "Redrawn from the published records, not computed in this run."

with running_job() as job:
    folder = job.output("page").parent
    remake(Path(job.settings.folder), job.settings.figures, job.settings.diagrams, folder, LABEL)
