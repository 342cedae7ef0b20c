"""Write all that a classifier reads, for an extractor that has no iterations."""

from typing import cast

from stretchnet.extractors.base import WholeExtractor
from stretchnet.pipeline.inputs import draw_of, learned_of
from stretchnet.pipeline.job import running_job

with running_job() as job:
    extractor = cast(WholeExtractor, job.settings.extractor)
    job.save("kernel", *extractor.extract(draw_of(job), learned_of(job)))
