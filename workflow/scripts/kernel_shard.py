"""Write the linear kernel of one draw and iteration."""

from typing import cast

from stretchnet.extractors.base import IteratedExtractor
from stretchnet.kernels.shards import linear_kernel
from stretchnet.pipeline.inputs import draw_of, learned_of, origin_of
from stretchnet.pipeline.job import running_job

with running_job() as job:
    extractor = cast(IteratedExtractor, job.settings.extractor)
    train, test = extractor.features(draw_of(job), learned_of(job))
    arrays = linear_kernel(train, test)._asdict()
    job.save("shard", {"origin": origin_of(job) | {"iteration": job.number("iteration")}}, arrays)
