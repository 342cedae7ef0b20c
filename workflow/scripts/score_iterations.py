"""Score the average of the first few shards, for each point of an experiment's curve."""

import numpy as np

from stretchnet.classifiers.machines import Classifier, fit_machines
from stretchnet.classifiers.metrics import scores
from stretchnet.common import Array, Json, settings_of
from stretchnet.data.splits import load_split
from stretchnet.files import load_meta
from stretchnet.kernels.matrices import Finish, StoredKernel
from stretchnet.kernels.shards import Shard, read_shards, running_averages, shard_identity
from stretchnet.parallel import each
from stretchnet.pipeline.job import running_job
from stretchnet.progress import progress

with running_job() as job:
    (meta, split), filters = load_split(job.input("split")), load_meta(job.input("filters"))
    identity = shard_identity(meta, filters, job.params.network, job.params.seed)
    classifier, labels = settings_of(Classifier, job.params.classifier), split.train_labels
    c, shards = load_meta(job.input("model"))["selection"]["c"], job.inputs("shards")

    finish = settings_of(Finish, job.params.classifier)

    def score(point: tuple[int, Shard]) -> tuple[Json, Array]:
        count, average = point
        kernel = StoredKernel.from_linear(average.products, average.squares, finish)
        (machine,) = fit_machines(kernel, labels, np.arange(len(labels)), classifier, [c])
        predicted = machine.predict(kernel, labels, split.test_rows)
        result = scores(split.test_labels, predicted)
        return {"iterations": count, **result, "converged": bool(machine.converged)}, predicted

    averages = running_averages(read_shards(shards, identity))
    points = enumerate(progress("iterations", averages, total=len(shards)), 1)
    found = list(each(score, (point for point in points if point[0] in job.params.curve)))
    curve = [result for result, _ in found]
    description = {"data": meta["data"], "draw": meta["draw"], "results": {"curve": curve}}
    job.save("curve", description, {str(own["iterations"]): classes for own, classes in found})
