"""Write the small file through which a classifier reads a kernel's blocks."""

from stretchnet.kernels.blocks import block_pairs, deal, summarise
from stretchnet.kernels.shards import read_checked
from stretchnet.pipeline.inputs import origin_of, split_of
from stretchnet.pipeline.job import running_job

with running_job() as job:
    paths = job.inputs("blocks")
    blocks = job.settings.blocks
    origin = origin_of(job) | {"iterations": job.settings.iterations}
    files = (
        read_checked(path, origin | {"block": [*pair, blocks]})
        for path, pair in zip(paths, block_pairs(blocks), strict=True)
    )
    description = {"kind": "blocks", "blocks": blocks, "files": [path.name for path in paths]}
    job.save("kernel", description, summarise(deal(split_of(job)[1], blocks), files))
