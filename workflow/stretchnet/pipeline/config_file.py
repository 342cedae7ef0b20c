"""Reads config.yaml as people save it, and says by line what is wrong with it."""

from pathlib import Path
from typing import Any

import yaml

from stretchnet.common import Json, StretchnetError
from stretchnet.files import read_text
from stretchnet.pipeline.schema import respelt, schema

# What word processors and web pages put in place of plain quotes and spaces.
LOOKALIKES = str.maketrans("\u201c\u201d\u00a0", '"" ')


class _Loader(yaml.SafeLoader):
    """Refuses a key that is given twice, of which YAML would keep the last without a word."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"{key.value} is given twice", key.start_mark
                    )
                seen.add(key.value)
        return node


def read_config(path: Path) -> Json:
    text = read_text(path).translate(LOOKALIKES)
    lines = text.splitlines()
    try:
        found = yaml.load("\n".join(line.rstrip() for line in lines), _Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = min(mark.line, len(lines) - 1) if mark else 0
        problem = "use spaces, not tabs" if "\t" in lines[line].rstrip() else error.problem
        raise StretchnetError(f"{path}, line {line + 1}: {problem}.\n  {lines[line]}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise StretchnetError(f"{path} is not valid YAML: {error}") from error
    if not isinstance(found, dict | None):
        raise StretchnetError(
            f"{path} must hold lines of `key: value`, with a space after the colon."
        )
    return respelt(found or {}, schema())
