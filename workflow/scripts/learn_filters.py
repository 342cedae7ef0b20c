"""Learn A from the training images that are not held out for validation."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import digest
from stretchnet.filters.learn import learn_basis
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    settings, seen = job.params.settings, split.train[~split.held_out]
    rng = stream("filters", job.params.seed, meta["draw"])
    basis = learn_basis(store, seen, job.params.patch_size, settings, rng)
    arrays = {name: part for name, part in basis._asdict().items() if part is not None}
    job.save("filters", {"settings": settings, "digest": digest(basis.matrix, settings)}, arrays)
