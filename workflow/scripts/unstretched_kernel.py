"""Write the linear kernel of an unstretched network's outputs."""

from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import load_bundle
from stretchnet.kernels.features import split_features
from stretchnet.kernels.shards import linear_kernel
from stretchnet.network.fast import FastNetwork
from stretchnet.network.stages import build_network, unpack
from stretchnet.pipeline.job import running_job

with running_job() as job:
    store = ImageStore(job.input("images"))
    _, split = load_split(job.input("split"), job.params.tested)
    weights, batch = unpack(load_bundle(job.input("weights"))[1]), job.config["batch_size"]
    network = FastNetwork(build_network(job.params.network), weights, store.shape)
    kernel = linear_kernel(
        *split_features(store, split, network, batch, bool(job.params.standardise))
    )
    job.save("kernel", {"kind": "products"}, kernel._asdict())
