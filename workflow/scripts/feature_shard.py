"""Write one iteration's features of a block's training and test images."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.blocks import deal
from stretchnet.kernels.features import iteration_of, pooled_features, runnable
from stretchnet.kernels.shards import shard_identity
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    meta, split = load_split(job.input("split"), job.params.tested)
    filters, learned = load_bundle(job.input("filters"))
    iteration, block, blocks = job.numbers("iteration", "block", "blocks")
    position = job.params.seed, meta["draw"], iteration
    network = runnable(
        iteration_of(job.params.network, filters["settings"], learned, position, store.shape)
    )

    images, parts = np.concatenate([split.train, split.test]), deal(split, blocks)
    features = {
        str(part): pooled_features(store, images[parts[part]], network, job.config["batch_size"])
        for part in (block, blocks + block)
    }
    identity = shard_identity(meta, filters, job.params.network, job.params.seed)
    identity |= {"iteration": iteration, "block": [block, blocks]}
    job.save("shard", {"identity": identity}, features)
