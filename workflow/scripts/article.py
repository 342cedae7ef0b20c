"""Typeset the article from the published records."""

from pathlib import Path

from stretchnet.papers.article.typesetting import load_facts, typeset
from stretchnet.pipeline.job import log, running_job
from stretchnet.records.publishing import revising

with running_job() as job:
    facts = load_facts(Path(job.settings.folder), job.settings.figures)
    article = typeset(facts, job.settings.diagrams)
    with revising(Path(job.settings.published)) as draft:
        (draft / "article.pdf").write_bytes(article)
    log.info("The article is %s.", Path(job.settings.published, "article.pdf"))
