"""Which extractor a network and its filters have, where nothing else asks for another."""

from typing import cast

from stretchnet.extractors.base import Extractor, NetworkKind
from stretchnet.extractors.dense import Exact
from stretchnet.extractors.stretched import Stretched
from stretchnet.filters.learner import BasisLearner, FilterMethod
from stretchnet.network.coding import CodingStage
from stretchnet.network.stages import Stage


def stretched_extractor(
    stages: tuple[Stage | CodingStage, ...], filters: FilterMethod
) -> Extractor:
    """Return the filters' own extractor if they bring one, and otherwise the 2014 paper's."""
    if isinstance(filters, NetworkKind):
        return filters.extractor(stages)
    assert isinstance(filters, BasisLearner)
    if stages:
        return Stretched(stages=cast(tuple[Stage, ...], stages), filters=filters)
    return Exact(filters=filters)
