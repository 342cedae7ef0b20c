"""Score a classifier for each fold of the training images. It sees no label outside its fold."""

from stretchnet.classifiers.metrics import scores
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.datasets.splits import fold_rows
from stretchnet.files import load_bundle
from stretchnet.pipeline.inputs import kernel_of, save_results, split_of
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    _, split = split_of(job)
    kernel = kernel_of(job)
    settings = job.settings
    official = load_bundle(job.input("index"))[1].get("folds")
    labels = split.train_labels
    rng = stream("folds", settings.seed, job.number("draw"))
    folds = []
    for rows in fold_rows(split, official, settings.folds, rng):
        fitted = select_and_refit(
            kernel, labels, split.held_out, settings.classifier, settings.metric, rows=rows
        )
        result = scores(split.test_labels, fitted.final.predict(kernel, labels, split.test_rows))
        folds.append({"train": len(rows), "c": fitted.selection["c"], **result})
    save_results(job, "folds", {"folds": folds, "official_folds": official is not None})
