"""Reads a table of `path,label`, with optional `split` and `group`. Every cell is text."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Literal, TypeAlias

from stretchnet.common import StretchnetError
from stretchnet.files import WESTERN, decode_file
from stretchnet.images import corrections
from stretchnet.images.layout import TEST, part_named
from stretchnet.images.listing import Entry, Listing, Tally, as_label, as_text
from stretchnet.images.names import NO_VALUE
from stretchnet.images.opening import is_image, why_absent

REQUIRED = ("path", "label")
OPTIONAL = ("split", "group")
KEPT = ("path", "group")  # The columns that a row with no label must fill all the same.
Labels: TypeAlias = Literal["required", "optional", "ignored"]
SEPARATORS = ",;\t|"
TITLE_ROWS = 1_000  # The most that may stand above the header.
MOST_BYTES = 200_000_000
NAME_IT = "name its encoding, as in --encoding cp1251 or --encoding shift_jis, or save it as UTF-8"
INVISIBLE = " \t\r\n\u00a0\u200b\ufeff"


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows that are not blank, each with the line that it starts on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    for row in reader:
        cells = [cell.strip(INVISIBLE) for cell in row]
        if any(cells):
            yield line, cells
        line = reader.line_num + 1


def _text(path: Path, encoding: str | None) -> tuple[str, str]:
    """Return the table's text, and the encoding that it was read in."""
    cause = why_absent(path)
    if cause:
        raise StretchnetError(f"{path}: {cause}.")
    if path.suffix.lower() in (".xlsx", ".xls", ".xlsm", ".ods", ".numbers"):
        raise StretchnetError(f"{path} is a workbook. Save its sheet as CSV, and name that.")
    if path.suffix.lower() in (".zip", ".tar", ".gz", ".tgz", ".7z"):
        raise StretchnetError(f"{path} is an archive. Unpack it, and name its folder.")
    if path.stat().st_size > MOST_BYTES:
        raise StretchnetError(f"{path} is over {MOST_BYTES / 1e6:.0f} MB, the limit for a table.")
    return decode_file(path, encoding, f"If it is a table, {NAME_IT}.")


def _header_and_rows(
    path: Path, text: str, required: Sequence[str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row that has the required names, under whichever separator."""
    for separator in SEPARATORS:
        rows = _rows(text, separator)
        for _, cells in islice(rows, TITLE_ROWS):
            header = [cell.lower() for cell in cells]
            if set(header) >= set(required):
                return cells, (row for row in rows if [c.lower() for c in row[1]] != header)
    first = next(iter(text.strip()[:80].splitlines()), "")
    columns = f"column{'s' if len(required) > 1 else ''} {' and '.join(required)}"
    raise StretchnetError(
        f"{path} has no header row that names the {columns}. It begins {first!r}."
    )


class _Finder:
    """Finds a file as Windows and macOS would: under either slash, in any letter case.

    A name that lacks its extension finds the one image that has it.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listed = cache(self._list)

    @staticmethod
    def _list(folder: Path, part: str) -> dict[str, list[Path]]:
        """Return the folder's files by that `part` of each, which is its name or its stem."""
        found: dict[str, list[Path]] = {}
        for path in folder.iterdir() if os.access(folder, os.R_OK) and folder.is_dir() else ():
            found.setdefault(as_text(getattr(path, part)).casefold(), []).append(path)
        return found

    def _similar(self, path: Path, part: str) -> list[Path]:
        return self._listed(path.parent, part).get(as_text(path.name).casefold(), [])

    def __call__(self, written: str) -> list[Path]:
        """Return each file that it may mean or, if there is none, the path as it was written."""
        if os.path.lexists(self.root / written):
            return [self.root / written]
        path = self.root
        for part in Path(os.path.expanduser(written.replace("\\", "/"))).parts:  # noqa: PTH111
            similar = self._similar(path / part, "name")
            path = similar[0] if len(similar) == 1 else path / part
        if os.path.lexists(path):
            return [path]
        extended = sorted(filter(is_image, self._similar(path, "stem")))
        return [found for found in extended if found.stem == path.name] or extended or [path]


@cache
def _is_test(split: str) -> bool | None:
    """Tell whether it names a test set, or return None if it is not the name of a split."""
    part = part_named(split)
    return part.kind == TEST if part and not part.rest else None


def _row_problems(row: dict[str, str], used: list[str]) -> Iterator[str]:
    for column in used:
        if not row[column]:
            yield f"its {column} is blank"
        elif row[column] in NO_VALUE and column != "path":
            yield f"its {column} is {row[column]!r}, which is how programs write a missing value"
        elif "\n" in row[column] or "\r" in row[column]:
            yield f"its {column} runs over several lines: is a quote left open?"
    if row.get("split") and _is_test(row["split"]) is None:
        yield f"its split is {row['split']!r}, not train or test"


def _further_columns(names: list[str]) -> dict[str, int]:
    """Return the place of each column that is not ours. A repeated name is told apart by it."""
    places: dict[str, int] = {}
    for place, name in enumerate(map(as_label, names)):
        if name and name.lower() not in REQUIRED + OPTIONAL:
            places[f"{name} (column {place + 1})" if name in places else name] = place
    return places


def where_paths_start(table: Path, missing: Entry) -> str:
    """Explain where a table's paths start, and where a missing file is if that is close by."""
    root = table.parent
    written = Path(missing.given_path)
    start = f"Paths start from the table's folder, {as_text(root)}."
    near = [".."]
    with suppress(OSError):
        near += sorted(os.listdir(root))  # noqa: PTH208
    for name in [] if written.is_absolute() else near:
        found = _Finder(root / name)(str(written))[0]
        if os.path.isfile(found):  # noqa: PTH113
            place = as_text(found.relative_to(root))
            return f"{start} From there, {missing.given} is at {place}."
    return start


def _western_doubt(listing: Listing, text: str) -> str:
    """Text in most other encodings is valid Windows-1252 too, so only the user can tell."""
    cells = chain((entry.label for entry in listing.entries), re.split(r"[,;|\t\r\n]", text))
    example = next(cell for cell in cells if not cell.isascii())
    return (
        f"The table is not UTF-8, and was read as Windows-1252, which gives {example[:60]!r}. "
        f"If that is wrong, {NAME_IT}."
    )


def _listing(path: Path, text: str, tally: Tally, labels: Labels) -> Listing:
    listing = Listing()
    required = REQUIRED[:1] if labels == "ignored" else REQUIRED
    lines: Iterable[corrections.Line]
    names, lines = _header_and_rows(path, text, required)
    has_files = corrections.holds_predictions(names)
    if has_files:
        names, lines = corrections.as_labels(names, lines, listing)
    header = [name.lower() for name in names]
    further = _further_columns(names)
    if has_files:
        del further[names[header.index(corrections.FILE)]]
    twice = [name for name in REQUIRED + OPTIONAL if header.count(name) > 1]
    if twice:
        raise StretchnetError(f"{path} has more than one column called {' and '.join(twice)}.")
    width = max(place for place, name in enumerate(header) if name) + 1
    body = []
    for line, cells in lines:
        cells += [""] * (width - len(cells))
        row = dict(zip(header, cells, strict=False))
        if labels == "ignored":
            row |= {"label": "", "split": ""}
        if row["label"] or labels != "optional":
            tally(as_label(row["label"]), bool(_is_test(row.get("split", ""))))
        body.append((line, cells, row))
    if not body:
        raise StretchnetError(f"{path} has no rows under its header.")
    used = [*required, *(name for name in OPTIONAL if any(row.get(name) for _, _, row in body))]
    find = _Finder(path.parent)
    for line, cells, row in body:
        is_unlabelled = labels == "optional" and not row["label"]
        problems = list(_row_problems(row, [c for c in used if not is_unlabelled or c in KEPT]))
        if any(cells[width:]):
            problems.append(
                "it has more cells than the header. Quote a cell that holds a separator"
            )
        files = find((has_files and row[corrections.FILE]) or row["path"])
        if len(files) > 1:
            names = [as_text(file.name) for file in files]
            problems.append(f"its path has no extension, and may be {' or '.join(names)}")
        listing.problems += [f"line {line}: {problem}" for problem in problems]
        if not problems:
            given = as_text(row["path"])
            entry = Entry(
                path=files[0],
                name=f"{given} (line {line})",
                label=as_label(row["label"]),
                is_test=bool(_is_test(row.get("split", ""))),
                group=as_label(row["group"]) if "group" in used else None,
                further=tuple((name, as_label(cells[place])) for name, place in further.items()),
                given=given,
            )
            (listing.unlabelled if is_unlabelled else listing.entries).append(entry)
    return listing


def list_table(
    path: Path,
    encoding: str | None = None,
    labels: Labels = "required",
    tally: Tally = lambda *_: None,
) -> Listing:
    """List the images, from the table's folder. If the labels are ignored, so is any split."""
    text, taken = _text(path, encoding)
    try:
        listing = _listing(path, text, tally, labels)
    except csv.Error as error:
        raise StretchnetError(f"{path} is not a table: {error}.") from error
    if taken == WESTERN and not encoding and not text.isascii():
        listing.doubts.append(_western_doubt(listing, text))
    return listing
