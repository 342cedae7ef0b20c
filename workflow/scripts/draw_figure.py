"""Draw one figure."""

from stretchnet.figures.draw import draw_figure
from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record

with running_job() as job:
    records = [load_record(path) for path in job.inputs("records")]
    draw_figure(job.params.settings, records, job.output("figure"))
