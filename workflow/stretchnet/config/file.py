"""Reads config.yaml as people save it, and says by line what is wrong with it."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from stretchnet.common import Json, StretchnetError, refuse_all
from stretchnet.files import read_text
from stretchnet.parsing.limits import MOST_DEPTH, MOST_ITEMS, too_deep, too_large

# What word processors and web pages put in place of plain quotes and spaces.
LOOKALIKES = str.maketrans("\u201c\u201d\u00a0", '"" ')


def _repeats(node: yaml.Node | None) -> Iterator[yaml.Node]:
    """Yield the keys that are given again in one mapping. YAML keeps the last without a word."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(key.value) in seen:
            yield key
        seen.add(str(key.value))
        # An alias points back, maybe in a circle.
        if value.start_mark.index > key.start_mark.index:
            yield from _repeats(value)


def refuse_runaway_yaml(text: str | bytes, where: object) -> None:
    """Raise if it is too deep or too large. It reads only events, since building would run away."""
    count = 0
    sizes: dict[str, int] = {}  # Of each anchor's value.
    opened: list[tuple[str, int]] = []  # Each open collection's anchor, and the count at its start.
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            count += sizes.get(event.anchor, MOST_ITEMS if event.anchor in dict(opened) else 0)
        elif isinstance(event, yaml.ScalarEvent):
            count += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        if len(opened) > MOST_DEPTH:
            raise too_deep(where)
        if count > MOST_ITEMS:
            raise too_large(where)


def read_config(path: Path) -> Json:
    """Return the file's settings, not yet typed. An error says which line is at fault."""
    lines = [line.rstrip() for line in read_text(path).translate(LOOKALIKES).splitlines()]
    text = "\n".join(lines)
    try:
        refuse_runaway_yaml(text, path)
        content = yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = min(mark.line, len(lines) - 1) if mark else 0
        problem = "use spaces, not tabs" if "\t" in lines[line] else error.problem
        raise StretchnetError(f"{path}, line {line + 1}: {problem}.\n  {lines[line]}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise StretchnetError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(content, dict | None):
        raise StretchnetError(
            f"{path} must hold lines of `key: value`, with a space after the colon."
        )
    repeats = _repeats(yaml.compose(text, yaml.SafeLoader))
    refuse_all(
        f"{path} gives a key twice, and YAML would drop all that stands under the first:",
        [f"line {key.start_mark.line + 1}: {key.value} is given again" for key in repeats],
        ["Keep one of the two, and move into it what you need of the other."],
    )
    return content or {}
