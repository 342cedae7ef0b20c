"""Write the small file through which a classifier reads a kernel's blocks."""

from stretchnet.data.splits import load_split
from stretchnet.files import load_meta
from stretchnet.kernels.blocks import block_pairs, deal, summarise
from stretchnet.kernels.shards import read_checked, shard_identity
from stretchnet.pipeline.job import running_job

with running_job() as job:
    meta, split = load_split(job.input("split"), job.params.tested)
    filters, paths = load_meta(job.input("filters")), job.inputs("blocks")
    identity = shard_identity(meta, filters, job.params.network, job.params.seed)
    blocks, count = job.numbers("blocks", "iterations")
    files = (
        read_checked(path, identity | {"iterations": count, "block": [*pair, blocks]})
        for path, pair in zip(paths, block_pairs(blocks), strict=True)
    )
    description = {"kind": "blocks", "blocks": blocks, "files": [path.name for path in paths]}
    job.save("kernel", description, summarise(deal(split, blocks), files))
