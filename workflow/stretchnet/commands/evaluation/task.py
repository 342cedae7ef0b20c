"""What a command has checked and settled before it trains."""

from typing import NamedTuple

from stretchnet.data.survey import Survey
from stretchnet.model.recipe import Recipe
from stretchnet.model.workbench import Workbench
from stretchnet.specimens.finding import Specimens


class Task(NamedTuple):
    """The user's images after they were checked, and the recipe to apply to them."""

    survey: Survey
    recipe: Recipe
    bench: Workbench
    specimens: Specimens
    giveaways: list[str]
