"""Write a fixed descriptor of each image of a data set."""

import numpy as np

from stretchnet.datasets.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import Position

with running_job() as job:
    everything = np.arange(len(load_bundle(job.input("index"))[1]["labels"]))
    images = ImageStore(job.input("images"))
    position = Position(job.settings.seed, 0)
    job.save("learned", {}, job.settings.learning.learn(images, everything, position))
