"""Fit one draw's classifier. Of the test set, it is told at most how large the classes are."""

import numpy as np

from stretchnet.classifiers.machines import Classifier
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.common import settings_of
from stretchnet.data.splits import load_split
from stretchnet.kernels.matrices import Finish, load_kernel
from stretchnet.pipeline.job import running_job

with running_job() as job:
    (meta, split), settings = load_split(job.input("split")), job.params.classifier
    sizes = np.bincount(split.test_labels, minlength=len(meta["classes"]))
    model = select_and_refit(
        load_kernel(job.input("kernel"), settings_of(Finish, settings)),
        split.train_labels,
        split.held_out,
        settings_of(Classifier, settings),
        job.params.metric,
        class_sizes=sizes if settings.get("weigh_validation") else None,
        refit=job.params.refit,
    )
    description = {"data": meta["data"], "classifier": settings, "selection": model.selection}
    job.save("model", description, model.arrays())
