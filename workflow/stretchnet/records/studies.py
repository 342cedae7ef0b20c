"""Studies: results that use no test image, such as a search. See docs/records.md."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from stretchnet.bundled import load_bundled
from stretchnet.common import Json, StretchnetError
from stretchnet.files import write_json
from stretchnet.records.record import FORMAT, READABLE_FORMATS, record_paths
from stretchnet.records.stated import completed


def save_study(path: Path, kind: str, parts: Sequence[Json], content: Json) -> None:
    """Write a study. `parts` describe the files that it was made from."""
    commits = sorted({job["commit"] for part in parts for job in part["jobs"].values()})
    created = datetime.now(UTC).isoformat(timespec="seconds")
    head = {"format": FORMAT, "id": path.stem, "kind": kind, "created": created, "commits": commits}
    write_json(path, {**head, "data": parts[0]["data"], **content})


def load_study(path: Path) -> Json:
    """Read a study of any format, and return it in the present one."""
    try:
        study = json.loads(path.read_bytes())
        if study["format"] not in READABLE_FORMATS or study["id"] != path.stem:
            raise StretchnetError(f"{path} is not the study {path.stem} in format 1 to {FORMAT}.")
        if study.get("kind") == "search":
            for trial in study["trials"]:
                trial["settings"] = completed(trial["settings"], study["format"])
    except (ValueError, LookupError, TypeError) as error:
        raise StretchnetError(f"{path} is not a whole study: {error!r}") from error
    return study | {"format": FORMAT}


def load_studies(folder: Path) -> list[Json]:
    """Read the studies in a folder."""
    return [load_study(path) for path in record_paths(folder)]


def credit(data: Json) -> str | None:
    """Return the credit of a data set whose images may be published."""
    return load_bundled("resources/credits.yaml").get(data["source"])


def publishable(study: Json) -> bool:
    """Say whether a study may be published. Pictures need a licence and verified data."""
    data = study["data"]
    licensed = study["kind"] != "pictures" or (data["verified"] and credit(data))
    return bool(licensed) and not data["sample"]


def merge_studies(studies: Sequence[Json], folder: Path) -> None:
    """Add studies to a folder. The later of two studies of one name stands."""
    known = {study["id"]: study["created"] for study in load_studies(folder)}
    for study in studies:
        if study["created"] > known.get(study["id"], ""):
            write_json(folder / f"{study['id']}.json", study)
