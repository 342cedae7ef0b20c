"""What types cannot check: that names refer to something, and that entries fit together."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from stretchnet.config.configuration import Configuration
from stretchnet.config.figure_settings import KINDS, FigureSettings
from stretchnet.config.rows import REFERENCES, Row
from stretchnet.config.searches import setting_problems, trial_names
from stretchnet.datasets.sources import sources
from stretchnet.network.coding import CodingStage
from stretchnet.parsing.limits import MOST_JOBS
from stretchnet.parsing.spelling import suggest

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_+]*")
TARGET_TABLES = ("experiments", "searches", "figures")


def _uses(config: Configuration) -> Iterator[tuple[str, object, Collection[str]]]:
    """Yield each place that holds a name, the name, and what it may be."""
    for key in "accept_unverified", "mirrors":
        yield from ((key, name, sources()) for name in getattr(config, key))
    for name, dataset in config.datasets.items():
        if not dataset.path:
            yield f"datasets.{name}.source", dataset.source, sources()
    for name, row in config.experiments.items():
        for key, table in REFERENCES.items():
            entry = getattr(row, key)
            if entry is not None:
                yield f"experiments.{name}.{key}", entry, getattr(config, table)
    for name, search in config.searches.items():
        yield f"searches.{name}.experiment", search.experiment, config.experiments
    for name, figure in config.figures.items():
        for key in "experiments", "searches":
            for shown in getattr(figure, key):
                yield f"figures.{name}", shown, getattr(config, key)
    targets = [name for table in TARGET_TABLES for name in getattr(config, table)]
    for name in config.on_request:
        yield "on_request", name, [*config.experiments, *config.searches]
    for name, members in config.targets.items():
        yield from ((f"targets.{name}", member, targets) for member in members)
        targets = [*targets, name]


def unknown_names(config: Configuration) -> Iterator[str]:
    """Yield a problem for each name or address that is malformed, or that refers to nothing."""
    for table in *REFERENCES.values(), *TARGET_TABLES, "targets":
        for name in getattr(config, table):
            if not NAME.fullmatch(name):
                yield f"{table}: {name!r} is no name: a letter, then letters, digits, _ or +."
    for place, used, known in _uses(config):
        if used not in known:
            yield f"{place}: {used!r} is unknown. {suggest(used, known)}"
    for name, search in config.searches.items():
        if search.experiment in config.experiments:
            for problem in setting_problems(search, config):
                yield f"searches.{name}: {problem}"
    for name, addresses in config.mirrors.items():
        for address in addresses:
            if not address.startswith(("http://", "https://")):
                yield f"mirrors.{name}: {address!r} does not start with http:// or https://."


def _figure_problems(figure: FigureSettings, config: Configuration) -> Iterator[str]:
    kind = KINDS[figure.kind]
    rows = [config.experiments[name] for name in figure.experiments]
    networks = [config.networks[row.network] for row in rows]
    if figure.needs and not getattr(figure, figure.needs):
        yield f"its kind needs `{figure.needs}`."
    if kind.unstretched and any(row.stretch for row in rows):
        yield "its kind needs experiments with `stretch: false`."
    if kind.staged and not all(networks):
        yield "its kind needs experiments whose networks have stages."
    if kind.staged and any(
        isinstance(stage, CodingStage) for stages in networks for stage in stages
    ):
        yield "its kind cannot show stages with `cells`."


def _jobs(row: Row) -> int:
    """Estimate the number of jobs that an experiment makes."""
    return row.draws * (row.iterations * row.blocks + row.blocks**2 // 2 + 3)


def misfits(config: Configuration) -> Iterator[str]:
    """Yield each way in which entries do not fit. The experiments must include the trials."""
    # A fault in a trial is told of by its search, since the user never wrote the trial's name.
    trials = {
        trial: f"searches.{name}, with {search.setting} = {value}"
        for name, search in config.searches.items()
        for trial, value in zip(trial_names(name, search), search.values, strict=True)
    }
    for name, dataset in config.datasets.items():
        place = f"{trials[name]}: dataset" if name in trials else f"datasets.{name}"
        yield from (f"{place}.{problem}" for problem in dataset.problems())
    names = Counter(name for table in TARGET_TABLES for name in getattr(config, table))
    for name, count in names.items():
        if count > 1:
            yield f"{name}: two targets have this name."
    for name, figure in config.figures.items():
        yield from (f"figures.{name}: {problem}" for problem in _figure_problems(figure, config))
    mixed = [name for name, stages in config.networks.items() if len(set(map(type, stages))) > 1]
    for name in mixed:
        yield f"{trials.get(name, f'networks.{name}')}: all its stages need `cells`, or none."
    jobs = Counter[str]()
    for name, row in config.experiments.items():
        place = trials.get(name, f"experiments.{name}")
        jobs[place.partition(",")[0]] += _jobs(row)
        if row.network not in mixed:
            yield from (f"{place}: {problem}" for problem in config.experiment(name).problems())
    for place, count in jobs.items():
        if count > MOST_JOBS:
            yield (
                f"{place}: its draws, iterations and blocks make about {count:,} jobs, "
                f"and the limit is {MOST_JOBS:,}."
            )
