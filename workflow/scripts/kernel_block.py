"""Write the averaged inner products of two blocks of images."""

from stretchnet.kernels.blocks import average_block
from stretchnet.kernels.shards import read_iterations
from stretchnet.pipeline.inputs import origin_of
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    origin = origin_of(job)
    blocks = job.settings.blocks
    count = job.settings.iterations
    first = job.number("first")
    second = job.number("second")
    sides = (
        read_iterations(job.inputs(side), origin | {"block": [block, blocks]})
        for side, block in (("first", first), ("second", second))
    )
    features = (left | right for left, right in zip(*sides, strict=True))
    arrays = average_block(progress("iterations", features, total=count), first, second, blocks)
    origin |= {"iterations": count, "block": [first, second, blocks]}
    job.save("block", {"origin": origin}, arrays)
