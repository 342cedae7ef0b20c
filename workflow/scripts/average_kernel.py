"""Write the average of a draw's shards."""

from collections import deque

from stretchnet.files import load_meta
from stretchnet.kernels.shards import read_shards, running_averages, shard_identity
from stretchnet.pipeline.job import running_job

with running_job() as job:
    split, filters = load_meta(job.input("split")), load_meta(job.input("filters"))
    identity = shard_identity(split, filters, job.params.network, job.params.seed)
    (average,) = deque(running_averages(read_shards(job.inputs("shards"), identity)), maxlen=1)
    job.save("kernel", {"kind": "products"}, average._asdict())
