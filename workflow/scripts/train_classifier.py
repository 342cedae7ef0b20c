"""Fit one draw's classifier. Of the test set, it is told at most how large the classes are."""

import numpy as np

from stretchnet.classifiers.selection import select_and_refit
from stretchnet.datasets.splits import load_split
from stretchnet.pipeline.inputs import kernel_of
from stretchnet.pipeline.job import running_job

with running_job() as job:
    meta, split = load_split(job.input("split"))
    classifier = job.settings.classifier
    sizes = np.bincount(split.test_labels, minlength=len(meta["classes"]))
    fitted = select_and_refit(
        kernel_of(job),
        split.train_labels,
        split.held_out,
        classifier,
        job.settings.metric,
        groups=split.train_groups,
        class_sizes=sizes if classifier.weigh_validation else None,
        refit=job.settings.refit,
    )
    arrays = fitted.arrays() if job.settings.refit else {}  # A search reads only the scores.
    job.save("model", {"data": meta["data"], "selection": fitted.selection}, arrays)
