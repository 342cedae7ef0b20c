"""Draw one figure."""

from stretchnet.figures.draw import draw_figure
from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record
from stretchnet.records.studies import load_study

with running_job() as job:
    records = [load_record(path) for path in job.inputs("records")]
    studies = [load_study(path) for path in job.inputs("studies")]
    draw_figure(job.params.settings, records, studies, job.output("figure"))
