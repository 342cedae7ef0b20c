"""Write claims.csv and experiments.csv."""

from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record
from stretchnet.records.tables import write_tables

with running_job() as job:
    records = [load_record(path) for path in job.inputs("records")]
    write_tables(records, job.output("claims"), job.output("experiments"), label="")
