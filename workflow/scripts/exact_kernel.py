"""Write A'x for each image of a draw."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.matrices import project
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store, (_, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    _, filters = load_bundle(job.input("filters"))
    parts = [
        project(store.rows(indices) - filters.get("mean", 0), filters["basis"])
        for indices in (split.train, split.test)
    ]
    job.save("kernel", {"kind": "exact"}, {"features": np.concatenate(parts)})
