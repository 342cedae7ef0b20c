"""Fit one draw's classifier. Nothing here is given a test label or a test row."""

from stretchnet.classifiers.machines import Classifier
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.common import settings_of
from stretchnet.data.splits import load_split
from stretchnet.kernels.matrices import load_kernel
from stretchnet.pipeline.job import running_job

with running_job() as job:
    meta, split = load_split(job.input("split"))
    classifier = settings_of(Classifier, job.params.classifier)
    model = select_and_refit(
        load_kernel(job.input("kernel")),
        split.train_labels,
        split.held_out,
        classifier,
        job.params.metric,
    )
    description = {"data": meta["data"], "method": classifier.method, "selection": model.selection}
    job.save("model", description, model.arrays())
