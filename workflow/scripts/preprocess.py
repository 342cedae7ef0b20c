"""Write a data set's preprocessed images, and an index with their labels."""

import json

from stretchnet.data.preprocess import Preprocessing
from stretchnet.data.readers import read, read_own
from stretchnet.data.sources import sources
from stretchnet.data.store import write_images
from stretchnet.data.survey import Collection, survey
from stretchnet.files import digest
from stretchnet.pipeline.job import log, running_job
from stretchnet.progress import progress

with running_job() as job:
    if job.params.collection:
        found = survey(Collection(*job.params.collection))
        raw, source = read_own(found), found.source
        data = {"source": source.name, "title": source.title, "sample": False, "verified": True}
        for note in found.notes:
            log.info("%s", note)
    else:
        source, data = sources()[job.params.source], json.loads(job.input("receipt").read_bytes())
        raw = read(source, source.folder(job.config["data_dir"]))
    count = len(raw.labels)
    images = progress("images", map(Preprocessing(**job.params.steps), raw.images), total=count)
    write_images(job.output("images"), images, count)

    columns = {name: getattr(raw, name) for name in ("labels", "is_test", "groups", "folds")}
    index = {name: column for name, column in columns.items() if column is not None}
    data["digest"] = digest(source.files, job.params.content)
    job.save("index", {"data": data, "steps": job.params.steps, "classes": raw.classes}, index)
