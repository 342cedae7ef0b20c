"""An entry of `figures`, and each kind of figure with what it is plotted from.

`papers/figures/plotting.py` has the function that plots each kind.
"""

from dataclasses import field
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeAlias

from annotated_types import Len

from stretchnet.settings import Settings


class Kind(NamedTuple):
    """What a kind of figure is plotted from, and what it needs of its experiments."""

    source: Literal["records", "pairs", "searches", "stimuli", "theorems", "settings", "images"]
    shows: str
    unstretched: bool = False  # Whether its experiments need `stretch: false`.
    staged: bool = False  # Whether their networks need stages of the papers' kind.


KINDS = {
    "iterations": Kind("records", "The test score against T."),
    "widths": Kind("records", "The test score against the finite width L."),
    "penalties": Kind("records", "The test score against a fixed C."),
    "validation": Kind("records", "The validation score against C."),
    "cost": Kind("records", "Test scores and processor times, beside the 2014 paper's."),
    "frontier": Kind("records", "The test score against processor time, by data set."),
    "overview": Kind("records", "Test scores beside the papers' best, by data set."),
    "comparison": Kind("records", "Test scores beside the papers'."),
    "table1": Kind("records", "The 2009 paper's Table 1, its converged variant, or both."),
    "scatter": Kind("records", "That table's cells against the paper's."),
    "training_size": Kind("records", "Test error against training size.", True, True),
    "refinement": Kind("records", "Losses and scores, epoch by epoch.", True),
    "differences": Kind("pairs", "What each change adds to the test score."),
    "searches": Kind("searches", "What each value adds to a search's first."),
    "sweep": Kind("searches", "The validation score against the searched setting."),
    "stimuli": Kind("stimuli", "Filters and their optimal stimuli.", True, True),
    "stage": Kind("images", "One image's maps, layer by layer.", True, True),
    "examples": Kind("images", "Examples of the data.", True),
    "architecture": Kind("settings", "The network, with its shapes.", staged=True),
    "vectors": Kind("theorems", "Weight vectors before and after stretching."),
    "theorems": Kind("theorems", "The 2014 paper's limits, simulated."),
    "bound": Kind("theorems", "How often the bound of its Theorem 5.1 fails."),
}
if TYPE_CHECKING:
    KindName: TypeAlias = str
else:
    KindName = Literal[*KINDS]


class FigureSettings(Settings):
    """Each is a target, and is plotted from records or studies."""

    kind: KindName
    """What it shows."""
    title: str
    """Its heading."""
    experiments: tuple[str, ...] = ()
    """The experiments to show. In a name, `*` stands for any text."""
    searches: tuple[str, ...] = ()
    """The searches to show, likewise."""
    pairs: dict[str, Annotated[tuple[str, ...], Len(2, 2)]] = field(default_factory=dict)
    """For each change, the experiment without it and the one with it."""

    @property
    def source(self) -> str:
        """What its kind is plotted from."""
        return KINDS[self.kind].source

    @property
    def needs(self) -> str | None:
        """The key that says what it shows."""
        return {"pairs": "pairs", "searches": "searches", "theorems": None}.get(
            self.source, "experiments"
        )

    @property
    def studies(self) -> list[str]:
        """The ids of those that it is plotted from."""
        stimuli = [f"stimuli_{name}" for name in self.experiments]
        ids = {"stimuli": stimuli, "searches": list(self.searches), "theorems": ["theorems"]}
        return ids.get(self.source, [])


Figures: TypeAlias = dict[str, FigureSettings]
