"""Write the page of a preset's results, and the tables of the user's own experiments."""

from pathlib import Path

from stretchnet.papers.assessment import Assessment
from stretchnet.papers.own import write_own_tables
from stretchnet.papers.page import write_page
from stretchnet.papers.tables import agreement_table, all_tables
from stretchnet.pipeline.job import running_job
from stretchnet.records.record import load_record
from stretchnet.records.studies import load_study

with running_job() as job:
    folder = job.output("page").parent
    records = [load_record(path) for path in job.inputs("records")]
    studies = [load_study(path) for path in job.inputs("studies")]
    assessment = Assessment(records, studies, job.settings.figures)
    tables = all_tables(assessment) | write_own_tables(records, folder)
    tables["agreement"] = agreement_table(records, Path(job.settings.folder))
    write_page(folder, assessment, tables, preset=folder.name)
