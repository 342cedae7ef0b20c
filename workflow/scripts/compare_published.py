"""Write how this run's scores compare with the published ones."""

from stretchnet.files import write_text
from stretchnet.pipeline.job import running_job
from stretchnet.records.agreement import agreement_table
from stretchnet.records.record import load_record

with running_job() as job:
    table = agreement_table(map(load_record, job.inputs("records")), job.params.folder)
    write_text(job.output("table"), table.to_csv(index=False, lineterminator="\n"))
