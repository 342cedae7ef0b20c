"""Write a fixed descriptor of each image of a draw."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.filters.peers import PEERS
from stretchnet.kernels.features import standardise
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    store, settings = ImageStore(job.input("images")), job.params.settings
    _, split = load_split(job.input("split"), job.params.tested)
    indices, train = np.concatenate([split.train, split.test]), len(split.train)
    batch = max(1, 2**16 // (store.shape[0] * store.shape[1]))  # Its transforms stay in cache.
    batches = progress("batches", store.batches(indices, batch), total=-(-len(indices) // batch))
    describe = PEERS[settings["method"]]
    features = np.concatenate([describe(b, settings["grid"]) for b in batches], dtype=np.float32)
    if settings.get("standardise"):
        standardise(features[:train], features[train:], ~split.held_out)
    job.save("kernel", {"kind": "exact", "train": train}, {"features": features})
