"""Write how this run's scores compare with the published ones."""

from pathlib import Path

from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record
from stretchnet.records.tables import agreement_table
from stretchnet.records.text import write_csv

with running_job() as job:
    table = agreement_table(map(load_record, job.inputs("records")), Path(job.settings.folder))
    write_csv(job.output("table"), table)
