"""Write the averaged inner products of two blocks of images."""

from stretchnet.files import load_meta
from stretchnet.kernels.blocks import average_block
from stretchnet.kernels.shards import read_iterations, shard_identity
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    split, filters = load_meta(job.input("split")), load_meta(job.input("filters"))
    identity = shard_identity(split, filters, job.params.network, job.params.seed)
    first, second, blocks, count = job.numbers("first", "second", "blocks", "iterations")
    sides = (
        read_iterations(job.inputs(side), identity | {"block": [block, blocks]})
        for side, block in (("first", first), ("second", second))
    )
    features = (left | right for left, right in zip(*sides, strict=True))
    arrays = average_block(progress("iterations", features, total=count), first, second, blocks)
    identity |= {"iterations": count, "block": [first, second, blocks]}
    job.save("block", {"identity": identity}, arrays)
