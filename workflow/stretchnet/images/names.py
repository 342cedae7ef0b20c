"""Labels and groups are kept as they were typed. Two that may be one name are refused."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

# What pandas and spreadsheets write where there is no value. `NA` and `None` are usual names.
NO_VALUE = {"nan", "NaN", "<NA>", "#N/A"}
WHOLE_NUMBER = re.compile(r"([+-]?\d+)[.,]0+")


def without_decimals(name: str) -> str:
    """Turn `7.0` into `7`. A column of whole numbers gets saved so if it has a gap in it."""
    match = WHOLE_NUMBER.fullmatch(name)
    return match[1] if match else name


def ambiguities(kind: str, named: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield a problem for each set of spellings that may mean one thing, from names and places."""
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for name, place in named:
        spellings[without_decimals(name).casefold()].setdefault(name, place)
    for same in spellings.values():
        if len(same) > 1:
            names = " and ".join(f"{name!r} ({place})" for name, place in same.items())
            in_case = len({name.casefold() for name in same}) == 1
            how = "differ only in letter case" if in_case else "are the same number"
            yield f"the {kind} {names} {how}. Make them equal, or distinct"
