"""What a command has checked and settled before it trains."""

from typing import NamedTuple

from stretchnet.estimator.recipe import Recipe
from stretchnet.images.feature_cache import FeatureCache
from stretchnet.images.specimens.finding import Specimens
from stretchnet.images.survey import Survey


class Task(NamedTuple):
    """The user's images after they were checked, and the recipe to apply to them."""

    survey: Survey
    recipe: Recipe
    cache: FeatureCache
    specimens: Specimens
    giveaways: list[str]
