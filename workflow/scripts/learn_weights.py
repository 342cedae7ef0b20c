"""Choose an unstretched network's weights, from the training images that are not held out."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.filters.fixed import fixed_weights
from stretchnet.network.stages import build_network, pack
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    weights = fixed_weights(
        store,
        split.train[~split.held_out],
        build_network(job.params.network),
        job.params.settings,
        job.params.seed,
        meta["draw"],
    )
    job.save("weights", {"data": meta["data"]}, pack(weights))
