"""Write a data set's preprocessed images, and an index with their labels."""

import json
from itertools import chain

from stretchnet.common import Array
from stretchnet.datasets.pixels import with_channels
from stretchnet.datasets.readers import RawData, read
from stretchnet.datasets.sources import sources
from stretchnet.datasets.store import write_images
from stretchnet.files import digest
from stretchnet.images.specimens.finding import Likeness, refuse_too_few, surveyed_specimens
from stretchnet.images.survey import Survey, survey
from stretchnet.kernels.tiles import pieces
from stretchnet.machine import usable_cores
from stretchnet.parallel import each, using_threads
from stretchnet.pipeline.job import log, running_job
from stretchnet.progress import progress
from stretchnet.settings import plain

PIECE = 32  # The images of one thread's task.


def read_surveyed(surveyed: Survey, groups: Array, left_out: Array) -> RawData:
    """Present a user's images as a published set. `groups` and `left_out` are (images,)."""
    images = surveyed.images

    def pixels(number: int) -> Array:
        return with_channels(images.pixels(number), images.channels)

    return RawData(
        pixels, surveyed.labels, surveyed.is_test, surveyed.classes, groups, left_out=left_out
    )


with running_job() as job:
    if job.settings.collection:
        surveyed = survey(job.settings.collection)
        pairs = Likeness.of(surveyed.images, surveyed.grouped).pairs(surveyed.labels)
        grouping = surveyed_specimens(surveyed, pairs).together(surveyed.is_test)
        refuse_too_few(surveyed, grouping, job.settings.collection.tested)
        raw = read_surveyed(surveyed, *grouping)
        source = surveyed.source
        data = {"source": source.name, "title": source.title, "sample": False, "verified": True}
        for note in surveyed.notes:
            log.info("%s", note)
    else:
        source = sources()[job.settings.source]
        data = json.loads(job.input("receipt").read_bytes())
        colour = job.settings.preprocess.output_shape(source.shape)[2] > 1
        raw = read(source, source.folder(job.options.data_dir), colour)
    count = len(raw.labels)
    # It borrows the run's cores. If it asked for them, it would wait until no other job was ready.
    is_worth_threads = not job.settings.collection and source.reader == "folders"
    with using_threads(min(job.options.cores, usable_cores()) if is_worth_threads else 1):
        tasks = (range(count)[span] for span in pieces(count, PIECE))
        done = each(lambda task: [job.settings.preprocess(raw.image(n)) for n in task], tasks)
        images = progress("images", chain.from_iterable(done), total=count)
        write_images(job.output("images"), images, count)

    names = "labels", "is_test", "groups", "folds", "left_out"
    columns = {name: getattr(raw, name) for name in names}
    index = {name: column for name, column in columns.items() if column is not None}
    data["digest"] = digest(source.files, job.settings.content)
    job.save(
        "index",
        {"data": data, "steps": plain(job.settings.preprocess), "classes": raw.classes},
        index,
    )
