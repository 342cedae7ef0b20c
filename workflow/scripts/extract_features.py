"""Write an unstretched network's outputs, as coordinates in the span of the training images'."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.features import pooled_features
from stretchnet.kernels.span import Span
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network, unpack
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    _, split = load_split(job.input("split"), job.params.tested)
    weights, batch = unpack(load_bundle(job.input("weights"))[1]), job.config["batch_size"]
    network = FastNetwork(build_network(job.params.network), weights, store.shape)
    span = Span(pooled_features(store, split.train, network, batch))
    test = span.project(pooled_features(store, split.test, network, batch))
    job.save("kernel", {"kind": "linear"}, {"features": np.concatenate([span.coordinates, test])})
