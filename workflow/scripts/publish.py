"""Merge the paper preset's finished records into the published ones, and remake the rest."""

from pathlib import Path

from stretchnet.papers.claims import completeness
from stretchnet.papers.report import remake
from stretchnet.pipeline.job import log, running_job
from stretchnet.records.archive import all_evaluations, merge
from stretchnet.records.publishing import revising
from stretchnet.records.speeds import merge_speeds
from stretchnet.records.studies import load_studies, merge_studies, publishable

with running_job() as job:
    paper = Path(job.settings.paper)
    published = Path(job.settings.published)
    records = [r for r in all_evaluations(paper / "records") if not r.data["sample"]]
    studies = list(filter(publishable, load_studies(paper / "studies")))
    merge(records, published / "records", job.settings.preset, completeness)
    with revising(published) as draft:
        merge_studies(studies, draft / "studies")
        merge_speeds(sorted(paper.with_name("benchmark").glob("speed*.csv")), draft / "speed.csv")
        remake(draft, job.settings.figures, job.settings.diagrams, draft)
    names = ", ".join(sorted({r.id for r in records} | {s["id"] for s in studies})) or "nothing"
    log.info("Merged %s from %s, and remade %s.", names, paper, published / "README.md")
