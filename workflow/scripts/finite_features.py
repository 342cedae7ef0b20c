"""Write the features of A stretched to a finite width, or of A itself."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.filters.stretch import Basis
from stretchnet.kernels.dense import finite_features, responses
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    filters, basis = load_bundle(job.input("filters"))
    drives, width = responses(store, split, Basis(**basis), filters["settings"]), job.params.width
    rng = stream("finite", job.params.seed, meta["draw"], width or 0)
    features = finite_features(drives, width, job.params.activation or "relu", rng)
    job.save("kernel", {"kind": "linear"}, {"features": features})
