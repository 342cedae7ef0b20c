"""Write the linear kernel of one draw and iteration."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.features import iteration_of, runnable, split_features
from stretchnet.kernels.shards import linear_kernel, shard_identity
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    meta, split = load_split(job.input("split"), job.params.tested)
    filters, learned = load_bundle(job.input("filters"))
    position = job.params.seed, meta["draw"], int(job.wildcards.iteration)
    network = runnable(
        iteration_of(job.params.network, filters["settings"], learned, position, store.shape)
    )

    standardised = filters["settings"].get("standardise", False)
    train, test = split_features(store, split, network, job.config["batch_size"], standardised)
    arrays = linear_kernel(train, test)._asdict()
    if job.params.keep_features:
        arrays["features"] = train
    identity = shard_identity(meta, filters, job.params.network, job.params.seed)
    job.save("shard", {"identity": identity | {"iteration": position[2]}}, arrays)
