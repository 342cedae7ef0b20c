"""Gives each rule its parameters and resources, and each work file its identity.

Snakemake reruns a job whose parameters have changed. But it forgets a job that failed, and does not
rebuild a missing file that only up-to-date files were made from. A change upstream could then leave
old scores standing under new settings. So the parameter `identity` is a digest of a job's settings,
its code, the versions of its libraries and the identities of its inputs. Which inputs those are is
read from the rules themselves.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any, NamedTuple

from stretchnet.backends.devices import CPU, is_card
from stretchnet.common import Json
from stretchnet.costs import Cost
from stretchnet.files import digest
from stretchnet.pipeline import device
from stretchnet.pipeline.code import code_digest, modules_in
from stretchnet.pipeline.paths import File
from stretchnet.pipeline.plan import Plan
from stretchnet.pipeline.provenance import library_versions
from stretchnet.pipeline.setup import Setup
from stretchnet.pipeline.work import Work

UNIDENTIFIED = {"collection"}  # Where a user's images are. Their `content` is what counts.
DRAW_SHARE, DEPTH_SHARE = 1e-4, 1e-6  # Of a turn, in a job's priority.


def _resources(cost: Callable[[Any], Cost]) -> Json:
    return {
        "mem_mb": lambda wildcards: cost(wildcards).memory_mb,
        "runtime": lambda wildcards: cost(wildcards).limit_minutes,
    }


class Lineage(NamedTuple):
    code: str
    identity: str
    depth: int  # The most steps that lead to the job.


class Rules:
    """The Snakefile's `rules`, with the step that makes each pattern of work file."""

    def __init__(self, plan: Plan, rules: Any) -> None:
        self.plan = plan
        self.steps: list[Step] = []
        self._rules = rules

    @cached_property
    def _makers(self) -> dict[str, "Step"]:
        makers = {}
        for step in self.steps:
            for pattern in *getattr(self._rules, step.name).output, *step.also_makes:
                makers[str(pattern)] = step
        return makers

    def lineages(self, rule: str, wildcards: Any) -> Iterator[Lineage]:
        """Of the inputs of one of a rule's jobs."""
        for given in getattr(self._rules, rule).input:
            files: Any = (
                given(wildcards) if callable(given) else self.plan.file(str(given), wildcards)
            )
            for file in [files] if isinstance(files, File) else files:
                if maker := self._makers.get(file.pattern):
                    yield maker.lineage(file.wildcards)

    def upstream(self, rule: str) -> Callable[[Any], list[str]]:
        """Return a setting for a `Gathering` that reads work files: the identities of those."""

        def identities(wildcards: Any) -> list[str]:
            return sorted({lineage.identity for lineage in self.lineages(rule, wildcards)})

        return identities


class Step:
    """The work of the rule and the script of that `name`, with the `settings` of `Work` it reads.

    Snakemake does not watch a parameter that is an object, so only `code` and `identity` rerun it.
    `on_device` is one of the functions of `device.py`.
    """

    def __init__(
        self,
        rules: Rules,
        name: str,
        cost: Callable[[Work], Cost],
        *settings: str,
        on_device: Callable[[Work], float | None] = device.nothing,
        also_makes: str | None = None,
    ) -> None:
        rules.steps.append(self)
        self.also_makes = [also_makes] if also_makes else []
        self.rules, self.name, self.names, self._cost = rules, name, settings, cache(cost)
        self._lineages: dict[Work, Lineage] = {}
        self.device = rules.plan.config.device
        self._on_device = device.nothing if self.device == CPU else cache(on_device)
        self.resources = _resources(self.cost)
        if is_card(self.device):
            self.resources |= {"gpu": self.cards, "gpu_mem_mb": self.card_mb}
        self.params = {
            "step": name,
            "settings": self.settings,
            "code": self.code,
            "identity": self.identity,
            "cost": self.cost,
            "setup": self.setup,
        }

    def settings(self, wildcards: Any) -> SimpleNamespace:
        work = self.rules.plan.work(wildcards)
        return SimpleNamespace(**{name: getattr(work, name) for name in self.names})

    def lineage(self, wildcards: Any) -> Lineage:
        """The same for all draws, iterations and blocks, which the files' names tell apart."""
        if (work := self.rules.plan.work(wildcards)) not in self._lineages:
            values = tuple(getattr(work, name) for name in self.names if name not in UNIDENTIFIED)
            code = code_digest(self.name, frozenset(modules_in(values)))
            inputs = set(self.rules.lineages(self.name, wildcards))
            upstream = sorted(earlier.identity for earlier in inputs)
            identity = digest(code, library_versions(), ascii(values), upstream)
            depth = 1 + max((earlier.depth for earlier in inputs), default=0)
            self._lineages[work] = Lineage(code, identity, depth)
        return self._lineages[work]

    def code(self, wildcards: Any) -> str:
        return self.lineage(wildcards).code

    def identity(self, wildcards: Any) -> str:
        return self.lineage(wildcards).identity

    def cost(self, wildcards: Any) -> Cost:
        cost, held = self._cost(self.rules.plan.work(wildcards)), self._device_bytes(wildcards)
        return cost if held is None else device.with_pytorch(cost, self.device, held)

    def _device_bytes(self, wildcards: Any) -> float | None:
        return self._on_device(self.rules.plan.work(wildcards))

    def setup(self, wildcards: Any) -> Setup:
        setup = self.rules.plan.setup
        return (
            setup if self._device_bytes(wildcards) is None else replace(setup, device=self.device)
        )

    def cards(self, wildcards: Any) -> int | None:
        return None if self._device_bytes(wildcards) is None else 1

    def card_mb(self, wildcards: Any) -> int | None:
        held = self._device_bytes(wildcards)
        return None if held is None else device.card_mb(held)

    def threads(self, wildcards: Any) -> int:
        return self.cost(wildcards).threads

    def priority(self, wildcards: Any) -> float:
        """Experiment by experiment and draw by draw, so that temporary files are soon deleted."""
        place = self.rules.plan.work(wildcards).turn + DRAW_SHARE * int(wildcards.get("draw", 0))
        return DEPTH_SHARE * self.lineage(wildcards).depth - place


class Gathering:
    """A step that makes a record, a table or a figure, from its inputs and the settings `given`.

    Each of those is a value, or a function of the wildcards.
    """

    def __init__(
        self,
        plan: Plan,
        script: str,
        *,
        cost: Callable[[Any], Cost] = lambda wildcards: Cost(),
        **given: Any,
    ) -> None:
        def values(wildcards: Any) -> Json:
            return {
                name: item(wildcards) if callable(item) else item for name, item in given.items()
            }

        def identity(wildcards: Any) -> str:
            settings = values(wildcards)
            code = code_digest(script, frozenset(modules_in(settings)))
            return digest(code, library_versions(), ascii(settings))

        self.resources = _resources(cost)
        self.params = {
            "step": script,
            "settings": lambda wildcards: SimpleNamespace(**values(wildcards)),
            "identity": identity,
            "cost": cost,
            "setup": plan.setup,
        }
