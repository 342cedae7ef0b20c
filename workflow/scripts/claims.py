"""Write all the tables."""

from stretchnet.papers.assessment import Assessment
from stretchnet.papers.tables import write_tables
from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record
from stretchnet.records.studies import load_study

with running_job() as job:
    records = [load_record(path) for path in job.inputs("records")]
    studies = [load_study(path) for path in job.inputs("studies")]
    write_tables(Assessment(records, studies, job.settings.figures), job.output("claims").parent)
