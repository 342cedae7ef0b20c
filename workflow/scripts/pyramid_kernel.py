"""Write the pyramid match kernel of an unstretched network's outputs."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.pyramid import intersections, learn_words, pyramids
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network, unpack
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    weights, batch = unpack(load_bundle(job.input("weights"))[1]), job.config["batch_size"]
    network = FastNetwork(build_network(job.params.network), weights, store.shape)
    rng = stream("words", job.params.seed, meta["draw"])
    words = learn_words(store, split.train[~split.held_out], network, int(job.wildcards.words), rng)
    train, test = (
        pyramids(store, part, network, words, batch) for part in (split.train, split.test)
    )
    matrix = intersections(np.concatenate([train, test]), train)
    job.save("kernel", {"kind": "stored"}, {"matrix": matrix})
