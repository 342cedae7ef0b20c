"""A folder of records that only grows: no evaluation on test data is ever dropped.

`ID.json` is the record that stands for an experiment, and `history/` holds its other evaluations.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from stretchnet.common import Json
from stretchnet.files import whole_file
from stretchnet.records.record import Record, load_record, load_records, record_paths
from stretchnet.records.stated import changed_keys

HISTORY = "history"


def all_evaluations(folder: Path) -> list[Record]:
    """Return the records that stand for their experiments, and then those in the history."""
    return load_records(folder) + load_records(folder / HISTORY)


def is_outdated(record: Record, preset: dict[str, Json]) -> bool:
    """Say whether the preset has changed or dropped a record's experiment since it was made.

    `preset` has the settings of each experiment. What the record lists as `changed` was its
    user's choice, and does not count.
    """
    if record.is_own:
        return False
    if record.id not in preset:
        return True
    chosen = tuple(f"{key}." for key in record.changed)
    differing = changed_keys(record.settings, preset[record.id])
    return any(not f"{key}.".startswith(chosen) for key in differing)


def _history_path(folder: Path, record: Record) -> Path:
    return folder / HISTORY / f"{record.id}-{record.fingerprint}.json"


def _combine(records: Iterable[Record]) -> list[Record]:
    """Pool the draws of records that differ in nothing else. A draw's first result stays."""
    pooled: dict[str, Record] = {}
    for record in records:
        first = pooled.setdefault(record.fingerprint, record)
        draws = {draw["draw"]: draw for draw in record.draws + first.draws}
        if len(draws) > len(first.draws):
            pooled[record.fingerprint] = replace(
                first,
                draws=[draws[number] for number in sorted(draws)],
                created=max(first.created, record.created),
            )
    return list(pooled.values())


def _standing(record: Record) -> tuple[object, ...]:
    """Return the order in which evaluations stand for their experiment. No score plays a part."""
    trusted = record.data["verified"]
    return trusted, not record.changed, len(record.draws), record.created, record.fingerprint


def keep_in_history(record: Record, folder: Path) -> None:
    """Add a record to the folder's history, with the draws of any equal record that is there."""
    same = [old for old in load_records(folder / HISTORY) if old.fingerprint == record.fingerprint]
    (pooled,) = _combine([*same, record])
    pooled.save(_history_path(folder, pooled))


def merge(
    records: Iterable[Record],
    folder: Path,
    preset: dict[str, Json] | None = None,
    rank: Callable[[Record], tuple[bool, ...]] = lambda record: (),
) -> None:
    """Add records to a folder. Interrupted at any point, it has lost none.

    The record of the highest `rank` stands for its experiment, unless it is outdated by the
    `preset`. A stored record that gains no draw keeps its bytes, whatever its format.
    """
    paths = record_paths(folder) + record_paths(folder / HISTORY)
    stored = {path: load_record(path) for path in paths}
    pooled = _combine([*stored.values(), *records])
    pooled.sort(key=lambda record: (rank(record), _standing(record)))
    current = [record for record in pooled if preset is None or not is_outdated(record, preset)]
    standing = {record.id: record for record in current}

    contents = {}
    for record in pooled:
        source = next((path for path, old in stored.items() if old is record), None)
        if standing.get(record.id) is record:
            path = folder / f"{record.id}.json"
        elif source and source.parent != folder:
            path = source
        else:
            path = _history_path(folder, record)
        contents[path] = source.read_bytes() if source else record.text().encode()

    # The history comes first, so that a record is safe there before another takes its place.
    for path in sorted(contents, key=lambda path: path.parent == folder):
        if path not in stored or path.read_bytes() != contents[path]:
            with whole_file(path) as stream:
                stream.write(contents[path])
    for path in stored.keys() - contents.keys():
        path.unlink()
