"""Write how this run's scores compare with the published ones."""

from pathlib import Path

from stretchnet.papers.tables import agreement_table
from stretchnet.papers.text import write_csv
from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record

with running_job() as job:
    table = agreement_table(map(load_record, job.inputs("records")), Path(job.settings.folder))
    write_csv(job.output("table"), table)
