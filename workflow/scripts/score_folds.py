"""Score a classifier for each fold of the training images. It sees no label outside its fold."""

from stretchnet.classifiers.machines import Classifier
from stretchnet.classifiers.metrics import scores
from stretchnet.classifiers.selection import select_and_refit
from stretchnet.common import settings_of
from stretchnet.data.splits import fold_rows, load_split
from stretchnet.files import load_bundle
from stretchnet.kernels.matrices import Finish, load_kernel
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    meta, split = load_split(job.input("split"))
    official = load_bundle(job.input("index"))[1].get("folds")
    kernel = load_kernel(job.input("kernel"), settings_of(Finish, job.params.classifier))
    classifier, labels = settings_of(Classifier, job.params.classifier), split.train_labels
    rng, folds = stream("folds", job.params.seed, meta["draw"]), []
    for rows in fold_rows(split, official, job.params.folds, rng):
        model = select_and_refit(
            kernel, labels, split.held_out, classifier, job.params.metric, rows=rows
        )
        result = scores(split.test_labels, model.final.predict(kernel, labels, split.test_rows))
        folds.append({"train": len(rows), "c": model.selection["c"], **result})
    results = {"folds": folds, "official_folds": official is not None}
    job.save("folds", {"data": meta["data"], "draw": meta["draw"], "results": results})
