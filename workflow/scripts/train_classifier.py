"""Fit one draw's classifier. Nothing here is given a test label or a test row."""

from stretchnet.classifiers.machines import Classifier
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.data.splits import load_split
from stretchnet.kernels.matrices import load_kernel
from stretchnet.pipeline.job import running_job

with running_job() as job:
    _, split = load_split(job.input("split"))
    model = select_and_refit(
        load_kernel(job.input("kernel")),
        split.train_labels,
        split.held_out,
        Classifier(**job.params.classifier),
        job.params.metric,
    )
    job.save("model", {"selection": model.selection}, model.arrays())
