"""Score the average of the first few shards, for each point of an experiment's curve."""

import numpy as np

from stretchnet.classifiers.metrics import scores
from stretchnet.common import Array, Json
from stretchnet.files import load_meta
from stretchnet.kernels.matrices import StoredKernel
from stretchnet.kernels.shards import Shard, read_shards, running_averages
from stretchnet.parallel import each
from stretchnet.pipeline.inputs import origin_of, save_results, split_of
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    _, split = split_of(job)
    classifier = job.settings.classifier
    shards = job.inputs("shards")
    labels = split.train_labels
    c = load_meta(job.input("model"))["selection"]["c"]

    def score(point: tuple[int, Shard]) -> tuple[Json, Array]:
        count, average = point
        kernel = StoredKernel.from_shard(average, classifier.finish)
        (machine,) = classifier.fit(kernel, labels, np.arange(len(labels)), [c])
        predicted = machine.predict(kernel, labels, split.test_rows)
        result = scores(split.test_labels, predicted)
        return {"iterations": count, **result, "converged": bool(machine.converged)}, predicted

    averages = running_averages(read_shards(shards, origin_of(job)))
    points = enumerate(progress("iterations", averages, total=len(shards)), 1)
    scored = list(each(score, (point for point in points if point[0] in job.settings.curve)))
    predictions = {str(result["iterations"]): predicted for result, predicted in scored}
    save_results(job, "curve", {"curve": [result for result, _ in scored]}, predictions)
