"""Write the descriptors of a draw's images, training images first."""

import numpy as np

from stretchnet.data.splits import load_split
from stretchnet.files import load_bundle
from stretchnet.kernels.features import standardise
from stretchnet.pipeline.job import running_job

with running_job() as job:
    _, split = load_split(job.input("split"), job.params.tested)
    indices, train = np.concatenate([split.train, split.test]), len(split.train)
    features = load_bundle(job.input("descriptors"))[1]["features"][indices]
    if job.params.standardise:
        standardise(features[:train], features[train:], ~split.held_out)
    job.save("kernel", {"kind": "exact", "train": train}, {"features": features})
