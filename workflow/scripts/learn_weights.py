"""Choose an unstretched network's weights, from the training images that are not held out."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.filters.fixed import fixed_weights
from stretchnet.filters.learn import learn_belief_network
from stretchnet.network.stages import build_network, pack
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    seen, settings, seed = split.train[~split.held_out], job.params.settings, job.params.seed
    if network := build_network(job.params.network):
        arrays = pack(fixed_weights(store, seen, network, settings, seed, meta["draw"]))
    else:
        layers = learn_belief_network(
            store.rows(seen), settings, stream("filters", seed, meta["draw"])
        )
        arrays = {f"sigmoid{i}": layer for i, layer in enumerate(layers)}
    job.save("weights", {"data": meta["data"]}, arrays)
