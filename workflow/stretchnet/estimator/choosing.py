"""Chooses an average of kernels, by leaving out each group of training images in turn."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from stretchnet.classifiers.examples import Examples
from stretchnet.classifiers.selection import MOST_LEFT_OUT, left_out_error
from stretchnet.estimator.describing import Described
from stretchnet.estimator.recipe import DETAIL, FEATURES, HISTOGRAM, NETWORK, PRETRAINED, Recipe
from stretchnet.kernels.matrices import Kernel, StoredKernel
from stretchnet.kernels.shards import Shard, mixed
from stretchnet.seeds import stream

ROUNDS = 2  # Of trying each kind's parts in turn, with the other kinds' held.
# What each kind is called, by the first word of its form if that matters. {} is the last word.
WORDS = {
    (NETWORK, "none"): "shapes and textures",
    (NETWORK, "mirror"): "shapes and textures, with mirror images counted as the same",
    (NETWORK, "turns"): (
        "shapes and textures, with mirror images and quarter turns counted as the same"
    ),
    (DETAIL, "peaks"): "the strongest small details anywhere, at {} pixels",
    (DETAIL, "mix"): "the mix of small details, at {} pixels",
    (HISTOGRAM, ""): "colours and tones",
    (PRETRAINED, ""): "the pretrained network's features",
    (PRETRAINED, "extremes"): "the pretrained network's strongest responses anywhere",
    (FEATURES, ""): "the further features",
}


class Part(NamedTuple):
    """A form of one kind of features, and the share that it takes of the average so far."""

    form: str
    share: float


LEFT_ASIDE = Part("", 0)
Parts: TypeAlias = Mapping[str, Part]  # By kind, in the order in which they join the average.


class Choice(NamedTuple):
    """One way to compare images."""

    shares: dict[str, float]  # Of each kind of features in the average. They sum to 1.
    forms: dict[str, str]  # Of those kinds.
    c: float = 10.0

    @classmethod
    def of(cls, parts: Parts) -> "Choice":
        """Add the parts in turn. The first is the network's, whose share is 1."""
        shares: dict[str, float] = {}
        for kind, (_, share) in parts.items():
            shares = {earlier: (1 - share) * part for earlier, part in shares.items()}
            shares[kind] = share
        shares = {kind: round(share, 4) for kind, share in shares.items() if share}
        return cls(shares, {kind: parts[kind].form for kind in shares})

    def _phrase(self, kind: str) -> str:
        form = self.forms[kind].split(" ")
        return (WORDS.get((kind, form[0])) or WORDS[kind, ""]).format(form[-1])

    def words(self) -> str:
        """Describe the choice in words, for a report or a message. The largest share is first."""
        if len(self.shares) == 1:
            return self._phrase(NETWORK)
        kinds = sorted(self.shares, key=lambda kind: -self.shares[kind])
        return "; ".join(f"{max(self.shares[k], 0.01):.0%} {self._phrase(k)}" for k in kinds)

    def kernel(self, shard_of: Callable[[str, str], Shard], recipe: Recipe) -> Kernel:
        """Average the inner products of each kind in its form, and apply the last layer."""
        shards = [shard_of(kind, form) for kind, form in self.forms.items()]
        shard = mixed(shards, list(self.shares.values()))
        return StoredKernel.from_shard(shard, recipe.classifier.finish)


def has_choice(recipe: Recipe) -> bool:
    """Say whether the recipe has several averages to choose among."""
    return len(recipe.preset.symmetries) > 1


def _middle_c(recipe: Recipe) -> float:
    grid = sorted(recipe.classifier.c_grid)
    return grid[len(grid) // 2]


def _candidates(kind: str, forms: Sequence[str], recipe: Recipe) -> list[Part]:
    """Return the parts that a kind may have. The plainest come first, and win a tie."""
    if kind == NETWORK:
        return [Part(form, 1) for form in forms]
    preset = recipe.preset
    own = {DETAIL: preset.detail_shares, HISTOGRAM: preset.histogram_shares}
    shares = own.get(kind, preset.descriptor_shares)
    return [LEFT_ASIDE, *(Part(form, share) for share, form in product(shares, forms))]


def _search(
    forms: Mapping[str, Sequence[str]],
    shard_of: Callable[[str, str], Shard],
    examples: Examples,
    recipe: Recipe,
    grid: Sequence[float],
) -> Choice:
    """Find the average with the least error at the middle C, and then the best C of the grid."""
    shard_of = cache(shard_of)
    candidates = {kind: _candidates(kind, own, recipe) for kind, own in forms.items()}

    @cache
    def error(parts: tuple[Part, ...], c: float) -> float:
        choice = Choice.of(dict(zip(candidates, parts, strict=True)))
        return left_out_error(choice.kernel(shard_of, recipe), examples, c)

    middle = _middle_c(recipe)
    best = tuple(own[0] for own in candidates.values())
    for _, (place, own) in product(range(ROUNDS), enumerate(candidates.values())):
        if len(own) > 1:
            trials = [(*best[:place], part, *best[place + 1 :]) for part in own]
            best = min(trials, key=lambda parts: error(parts, middle))
    c = min(grid, key=lambda c: error(best, c)) if len(grid) > 1 else middle
    return Choice.of(dict(zip(candidates, best, strict=True)))._replace(c=c)


def open_forms(described: Described, examples: Examples, recipe: Recipe) -> dict[str, list[str]]:
    """Return each kind's forms to try. Of many images, a sample settles the costly kinds' first."""
    forms = {kind: list(own.names) for kind, own in described.kinds.items()}
    if described.sample is None:
        return forms
    places = np.flatnonzero(np.isin(described.sample, examples.rows))
    sampled = examples.only(described.sample[places]).packed()
    if len(set(sampled.labels)) < 2:  # One huge group has taken the sample into the test set.
        return forms
    costly = {kind: own.of_sample for kind, own in described.kinds.items() if own.of_sample}

    def shard_of(kind: str, form: str) -> Shard:
        return costly[kind][form].shard(places)

    settled = _search({kind: forms[kind] for kind in costly}, shard_of, sampled, recipe, []).forms
    return forms | {kind: [settled[kind]] if kind in settled else [] for kind in costly}


def choose(described: Described, examples: Examples, recipe: Recipe) -> Choice:
    """Return the average, and ridge's C for it, that do best on a sample of the examples.

    Only ridge has a closed form for leaving out, so it chooses the average for any classifier.
    """
    sample = examples.at_most(MOST_LEFT_OUT, stream("tried", recipe.seed))

    def shard_of(kind: str, form: str) -> Shard:
        return described.features(kind, form).shard(sample.rows)

    forms = open_forms(described, examples, recipe)
    return _search(forms, shard_of, sample.packed(), recipe, sorted(recipe.classifier.c_grid))
