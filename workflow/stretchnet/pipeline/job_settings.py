"""The names and types of the settings that a script can receive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

# A job imports only the modules that it uses, since each of those counts in its identity.
if TYPE_CHECKING:
    from stretchnet.classifiers.base import Classifier
    from stretchnet.common import Json
    from stretchnet.config.experiment import Experiment
    from stretchnet.config.figure_settings import Figures, FigureSettings
    from stretchnet.config.rows import Search
    from stretchnet.datasets.preprocess import Preprocessing
    from stretchnet.datasets.sources import Source
    from stretchnet.datasets.splits import Protocol
    from stretchnet.extractors.base import Extractor, Learning
    from stretchnet.images.survey import Collection
    from stretchnet.network.stages import Network
    from stretchnet.refinement.schedule import Refinement


class JobSettings:
    """A script's `job.settings`. It has only the attributes that the rule's step names."""

    # An `ExperimentStep` takes these from its `JobDescription`, which explains them.
    seed: int
    source: str
    origin: Source | None
    collection: Collection | None
    content: str
    preprocess: Preprocessing
    protocol: Protocol
    metric: str
    learning: Learning
    weights: str
    extractor: Extractor
    classifier: Classifier
    refinement: Refinement | None
    tested: bool
    refit: bool
    iterations: int
    blocks: int
    curve: tuple[int, ...]
    folds: int

    # These are for records and studies.
    upstream: list[str]  # The identities of the work files that the job reads.
    recorded: Json  # The experiment's settings, as its record holds them.
    changed: list[str]  # The settings in which it departs from the preset.
    search: Search
    trials: list[Json]  # The settings of each of the search's trials.
    stages: Network

    # These are for tables and figures.
    figure: FigureSettings
    figures: Figures
    diagrams: dict[str, Experiment]  # The experiments that are drawn from their settings.
    claims: str  # A digest of the papers' numbers.
    preset: dict[str, Json]  # The settings of each of the paper preset's experiments.
    folder: str  # The published results that are read.
    records: str  # A digest of their records.
    paper: str  # The paper preset's results.
    published: str  # The published results that are written.

    # These are for the benchmark.
    benchmarked: dict[str, Experiment]
    digits: Experiment | None
    refined: Experiment | None
    whole: dict[str, tuple[Experiment, int]]  # Experiments to time whole, with their draws.
    preset_name: str
    batch_size: int
    device: str

    def __init__(self, **values: Any) -> None:
        undeclared = values.keys() - JobSettings.__annotations__.keys()
        if undeclared:
            raise TypeError(f"JobSettings declares no type for {sorted(undeclared)}.")
        vars(self).update(values)
