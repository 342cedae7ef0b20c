"""Save one draw's split."""

from stretchnet.common import Json
from stretchnet.datasets.group_splits import dealt_split
from stretchnet.datasets.sources import USERS_IMAGES
from stretchnet.datasets.splits import draw_split, kept_classes
from stretchnet.files import digest, load_bundle
from stretchnet.pipeline.job import running_job

with running_job() as job:
    meta, index = load_bundle(job.input("index"))
    index.pop("folds", None)
    protocol = job.settings.protocol
    draw = job.number("draw")
    common: Json = {"protocol": protocol, "seed": job.settings.seed, "draw": draw, **index}
    if job.settings.source == USERS_IMAGES:
        split = dealt_split(**common)
    else:
        split = draw_split(classes=meta["classes"], **common)
    description = {
        "data": meta["data"],
        "draw": draw,
        "classes": kept_classes(meta["classes"], protocol),
        "digest": digest(meta["data"]["digest"], meta["steps"], split.train, split.test),
    }
    job.save("split", description, split.arrays())
