"""Learn what an extractor needs, from the training images that are not held out for validation."""

from stretchnet.checkpoint import Checkpoint
from stretchnet.files import digest, load_meta
from stretchnet.pipeline.inputs import draw_of
from stretchnet.pipeline.job import running_job
from stretchnet.settings import plain

with running_job() as job:
    draw = draw_of(job)
    learning = job.settings.learning
    checkpoint = Checkpoint(job.output("learned").with_suffix(".checkpoint"), job.identity)
    learned = learning.learn_in_draw(draw, checkpoint)
    # All of a draw's shards must find the same digest here, whichever iteration's file they read.
    shared = learned.values() if learning.scope == "draw" else ()
    data = load_meta(job.input("split"))["data"]
    job.save("learned", {"data": data, "digest": digest(plain(learning), *shared)}, learned)
    checkpoint.remove()
