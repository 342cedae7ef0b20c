"""Redraw the published results, labelled so that they are not taken for this run's."""

from stretchnet.figures.report import redraw
from stretchnet.pipeline.job import running_job

with running_job() as job:
    redraw(
        job.params.folder,
        job.params.figures,
        job.output("page").parent,
        label="Redrawn from the published records, not computed in this run.",
    )
