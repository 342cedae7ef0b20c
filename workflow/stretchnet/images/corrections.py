"""Reads a table of predictions, whose labels the user has corrected, as a table of labels."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import TypeAlias

from stretchnet.datasets.splits import Protocol
from stretchnet.files import as_cell
from stretchnet.images.listing import Listing

FILE = "file"  # Where the image is, wherever the table is moved.
COLUMNS = ["path", "label", "predicted", "probability", "split", "group", FILE]
IGNORED = {"predicted", "probability", "split"}
FOUND_GROUP = "specimen {}"  # What a group is called that the user did not name.
Line: TypeAlias = tuple[int, list[str]]  # Its number and its cells.


def holds_predictions(names: Iterable[str]) -> bool:
    """Say whether a table with these columns is one that `evaluate` or `fit` wrote."""
    return {name.lower() for name in names} >= set(COLUMNS)


def _unescaped(cell: str) -> str:
    return cell[1:] if as_cell(cell[1:]) == cell else cell


def as_labels(
    names: list[str], lines: Iterable[Line], listing: Listing
) -> tuple[list[str], list[Line]]:
    """Return its header and one line for each image, without what the model put there.

    Groups that were found, and not given, are dropped so that they are sought again.
    """
    header = [name.lower() for name in names]
    images: dict[tuple[str, str], tuple[int, dict[str, str], list[str]]] = {}
    splits = set()
    for line, written in lines:
        cells = [*map(_unescaped, written), *[""] * (len(names) - len(written))]
        row = dict(zip(header, cells, strict=False))
        splits.add(row["split"])
        first_line, first, _ = images.setdefault((row["path"], row[FILE]), (line, row, cells))
        if first["label"] != row["label"]:
            listing.problems.append(
                f"line {line}: its label is {row['label']!r}, but line {first_line} has "
                f"{first['label']!r} for the same image"
            )
    if 0 < len(splits - {""}) < Protocol.test_parts:
        listing.notes.append(
            "This table has the predictions of few splits, so it may lack images that were only "
            "trained on."
        )
    found = re.compile(f"({FOUND_GROUP.format('[0-9]+')})?")
    were_found = all(found.fullmatch(row["group"]) for _, row, _ in images.values())
    dropped = IGNORED | ({"group"} if were_found else set())

    def kept(cells: list[str]) -> list[str]:
        return [cell for name, cell in zip_longest(header, cells) if name not in dropped]

    return kept(list(map(_unescaped, names))), [
        (line, kept(cells)) for line, _, cells in images.values()
    ]
