"""Write the linear kernel of one draw and iteration."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.filters.stretch import Basis, draw_weights
from stretchnet.kernels.features import split_features
from stretchnet.kernels.shards import linear_kernel, shard_identity
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    split_meta, split = load_split(job.input("split"), job.params.tested)
    filters, basis = load_bundle(job.input("filters"))
    stages, seed, settings = build_network(job.params.network), job.params.seed, filters["settings"]
    iteration, later = int(job.wildcards.iteration), settings.get("later_weights", "normal")

    weights = draw_weights(Basis(**basis), stages, (seed, split_meta["draw"], iteration), later)
    network, batch = FastNetwork(stages, weights, store.shape), job.config["batch_size"]
    train, test = split_features(store, split, network, batch, settings.get("standardise", False))
    arrays = linear_kernel(train, test)._asdict() | (
        {"features": train} if job.params.keep_features else {}
    )
    identity = shard_identity(split_meta, filters, job.params.network, seed)
    job.save("shard", {"identity": {**identity, "iteration": iteration}}, arrays)
