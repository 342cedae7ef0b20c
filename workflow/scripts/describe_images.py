"""Write a fixed descriptor of each image of a data set."""

import numpy as np

from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.filters.peers import PEERS
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    store, settings = ImageStore(job.input("images")), job.params.settings
    count = len(load_bundle(job.input("index"))[1]["labels"])
    batch = max(1, 160_000 // (store.shape[0] * store.shape[1]))  # Its transforms stay in cache.
    batches = progress("batches", store.batches(np.arange(count), batch), total=-(-count // batch))
    describe = PEERS[settings["method"]]
    features = np.concatenate([describe(b, settings["grid"]) for b in batches], dtype=np.float32)
    job.save("descriptors", {}, {"features": features})
