"""Write a data set's preprocessed images, and an index with their labels."""

import json

from stretchnet.data.readers import read, read_surveyed
from stretchnet.data.sources import sources
from stretchnet.data.store import write_images
from stretchnet.data.survey import survey
from stretchnet.files import digest
from stretchnet.pipeline.job import log, running_job
from stretchnet.progress import progress
from stretchnet.settings import plain
from stretchnet.specimens.finding import Likeness, refuse_too_few, surveyed_specimens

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
    images = progress("images", map(job.settings.preprocess, raw.images), total=count)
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
