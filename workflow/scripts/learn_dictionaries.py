"""Learn one iteration's dictionaries, from the training images that are not held out."""

from stretchnet.common import settings_of
from stretchnet.data.splits import load_split
from stretchnet.data.store import ImageStore
from stretchnet.files import digest
from stretchnet.filters.dictionaries import DictionarySettings, learn_coder
from stretchnet.network.coding import coding_stages
from stretchnet.pipeline.job import running_job
from stretchnet.seeds import stream

with running_job() as job:
    store, (meta, split) = ImageStore(job.input("images")), load_split(job.input("split"))
    settings, stages = job.params.settings, coding_stages(job.params.network)
    rng = stream("dictionaries", job.params.seed, meta["draw"], *job.numbers("iteration"))
    own = settings_of(DictionarySettings, settings)
    coder = learn_coder(store, split.train[~split.held_out], stages, own, rng)
    job.save("filters", {"settings": settings, "digest": digest(settings)}, coder.arrays())
