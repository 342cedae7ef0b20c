"""Studies: results that use no test image, such as a search. See docs/records.md."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from stretchnet.common import Json, StretchnetError
from stretchnet.files import write_json
from stretchnet.records.differences import Paired
from stretchnet.records.record import data_title, mean_and_sd

FORMAT = 1
SEARCH_COLUMNS = [
    *("search", "experiment", "setting", "value", "validation", "sd", "runs"),
    *("difference", "interval", "data", "held"),
]


def save_study(path: Path, kind: str, parts: Sequence[Json], content: Json) -> None:
    """`parts` describe the files that it was made from."""
    commits = sorted({job["commit"] for part in parts for job in part["jobs"].values()})
    created = datetime.now(UTC).isoformat(timespec="seconds")
    head = {"format": FORMAT, "id": path.stem, "kind": kind, "created": created, "commits": commits}
    write_json(path, {**head, "data": parts[0]["data"], **content})


def load_study(path: Path) -> Json:
    try:
        study = json.loads(path.read_bytes())
        if study["format"] != FORMAT or study["id"] != path.stem:
            raise StretchnetError(f"{path} is not the study {path.stem} in format {FORMAT}.")
    except (ValueError, LookupError, TypeError) as error:
        raise StretchnetError(f"{path} is not a whole study: {error!r}") from error
    return study


def load_studies(folder: Path) -> list[Json]:
    return [load_study(path) for path in sorted(folder.glob("[!.]*.json"))]


def merge_studies(studies: Sequence[Json], folder: Path) -> None:
    """The later of two studies of one name stands."""
    known = {study["id"]: study["created"] for study in load_studies(folder)}
    for study in studies:
        if study["created"] > known.get(study["id"], ""):
            write_json(folder / f"{study['id']}.json", study)


def searches_table(studies: Sequence[Json]) -> pd.DataFrame:
    rows = []
    for study in (study for study in studies if study["kind"] == "search"):
        held = ", ".join(f"{key} {value}" for key, value in study["held"].items())
        for trial in study["trials"]:
            mean, sd = mean_and_sd(trial["scores"])
            measured = [f"{mean:.2f}", "" if sd is None else f"{sd:.2f}", len(trial["scores"])]
            first = study["trials"][0]
            measured += (
                ["", ""] if trial is first else Paired(first["scores"], trial["scores"]).columns()
            )
            names = [study["id"], study["experiment"], study["setting"], trial["value"]]
            rows.append([*names, *measured, data_title(study["data"]), held])
    return pd.DataFrame(rows, columns=SEARCH_COLUMNS)
