"""Write the linear kernel of one draw and iteration."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.filters.stretch import draw_weights
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.shards import linear_kernel, shard_identity
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store, (split_meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    filters_meta, filters = load_bundle(job.input("filters"))
    stages, seed = build_network(job.params.network), job.params.seed
    iteration = int(job.wildcards.iteration)

    weights = draw_weights(filters["basis"], stages, seed, split_meta["draw"], iteration)
    network = FastNetwork(stages, weights, store.shape)
    train, test = (
        pooled_features(store, indices, network, job.config["batch_size"])
        for indices in (split.train, split.test)
    )
    identity = shard_identity(split_meta, filters_meta, job.params.network, seed)
    shard = linear_kernel(train, test)
    job.save("shard", {"identity": {**identity, "iteration": iteration}}, shard._asdict())
