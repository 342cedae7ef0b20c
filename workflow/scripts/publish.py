"""Merge the paper preset's finished records into the published ones, and redraw from them all."""

from pathlib import Path

from stretchnet.figures.report import redraw
from stretchnet.pipeline.job import log, running_job
from stretchnet.records.archive import all_evaluations, merge
from stretchnet.records.record import load_records

with running_job() as job:
    published = Path(job.params.published)
    finished = [r for r in all_evaluations(Path(job.params.records)) if not r.data["sample"]]
    merge(finished, published / "records")
    redraw(load_records(published / "records"), job.params.figures, published)
    names = ", ".join(sorted({record.id for record in finished})) or "nothing"
    log.info(
        "Merged %s from %s, and redrew %s.", names, job.params.records, published / "README.md"
    )
