"""The whole of a configuration, typed."""

from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from annotated_types import MinLen

from stretchnet.classifiers.base import Classifier, Grid
from stretchnet.config.dataset import Dataset
from stretchnet.config.experiment import Experiment
from stretchnet.config.figure_settings import FigureSettings
from stretchnet.config.rows import Draws, Iterations, Row, Search
from stretchnet.filters.learner import FilterMethod
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Stage
from stretchnet.parsing.unions import tag_of, tagged
from stretchnet.refinement.schedule import Refinement
from stretchnet.settings import Count, Settings, Whole

if TYPE_CHECKING:
    AnyStage: TypeAlias = Stage | CodingStage
else:
    AnyStage = tagged({tag_of({}): Stage, tag_of({"cells": 1}): CodingStage})


def _table() -> Any:
    return field(default_factory=dict)


class Configuration(Settings):
    """config.yaml is laid over the preset key by key, and `--config` over both."""

    preset: Literal["sample", "paper", "empty"] = "sample"
    """Which file of workflow/presets to run. Results go to `results/PRESET`."""
    data_dir: Annotated[str, MinLen(1)] = "data"
    """The folder that holds data sets, and that missing ones are downloaded to."""
    accept_unverified: tuple[str, ...] = ()
    """Sources to use although their content is not the publisher's."""
    mirrors: dict[str, tuple[str, ...]] = _table()
    """For a source, addresses to use in place of its own. An empty list forbids downloading it."""
    seed: Whole = 0
    """The root of all randomness."""
    draws: Draws | None = None
    """Replaces `draws` in every experiment and search."""
    iterations: Iterations | None = None
    """Replaces `iterations` in every stretched experiment."""
    c_grid: Grid | None = None
    """Replaces `c_grid` wherever C is chosen."""
    memory_mb: Count | None = None
    """The memory that running jobs may take together. By default, 90% of the machine's."""
    device: str = "cpu"
    """Where the heavy work is done: `cpu`, `cuda`, `cuda:N` for card number N, `mps`, or
    `torch-cpu`. All but the first need PyTorch. Changing it rebuilds nothing."""
    batch_size: Count = 48
    """The images in one pass through a network. It affects speed and memory, not results."""
    on_request: tuple[str, ...] = ()
    """Experiments and searches that a command without a target leaves out, unless they have run
    before or your configuration names them."""

    datasets: dict[str, Dataset] = _table()
    networks: dict[str, tuple[AnyStage, ...]] = _table()
    """Each is a list of stages. The empty list is the exact kernel of Theorem 4.1."""
    filters: dict[str, FilterMethod] = _table()
    """Each says where a network's filters come from. `method` decides which other keys it has."""
    classifiers: dict[str, Classifier] = _table()
    """Each says what is fitted to a network's output. `method` decides which other keys it has."""
    refinements: dict[str, Refinement] = _table()
    experiments: dict[str, Row] = _table()
    searches: dict[str, Search] = _table()
    figures: dict[str, FigureSettings] = _table()
    targets: dict[str, tuple[str, ...]] = _table()
    """Further targets, each a list of experiments, searches, figures and earlier targets."""

    def experiment(self, name: str) -> Experiment:
        """Return that experiment, with each name in its row replaced by the entry that it names."""
        row = self.experiments[name]
        network = self.networks[row.network]
        iterated = row.stretch and bool(network)
        return Experiment(
            seed=self.seed,
            dataset=self.datasets[row.dataset],
            network=network,
            filters=self.filters[row.filters],
            classifier=self.classifiers[row.classifier],
            refinement=self.refinements[row.refinement] if row.refinement else None,
            stretch=row.stretch,
            iterations=row.iterations if iterated else None,
            curve=tuple(sorted({t for t in row.curve if iterated and t < row.iterations})),
            folds=row.folds,
            blocks=row.blocks,
            width=row.width,
            activation=row.activation,
        )
