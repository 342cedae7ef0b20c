"""What the rules ask about a run: each job's inputs, settings and cost."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stretchnet.common import WORKFLOW, Json
from stretchnet.data.sources import sources
from stretchnet.data.survey import Collection, survey
from stretchnet.data.verify import verify
from stretchnet.kernels.blocks import block_pairs
from stretchnet.pipeline.checks import THEORY
from stretchnet.pipeline.costs import Costs
from stretchnet.pipeline.digests import SOUND_DATA, TRIAL, data_digest
from stretchnet.pipeline.experiments import (
    changed_keys,
    filter_settings,
    image_shape,
    network_settings,
    resolve,
)
from stretchnet.pipeline.lineage import filter_rule, kernel_rule
from stretchnet.pipeline.paths import Paths
from stretchnet.pipeline.searches import trial_names
from stretchnet.pipeline.settings import load_settings
from stretchnet.pipeline.sizes import Cost

PUBLISHED = Path("results/published")


def _features(names: Json) -> tuple[str | None, ...]:
    return tuple(names.get(key) for key in ("dataset", "network", "filters"))


class Plan(Paths):
    """`wildcards` are Snakemake's, for one job."""

    def __init__(self, config: Json) -> None:
        self.settings = load_settings(config)
        self.preset, self.seed = self.settings["preset"], self.settings["seed"]
        self.figures, self.searches = self.settings["figures"], self.settings["searches"]
        self.rows = self.settings["experiments"]
        for figure in self.figures.values():
            if figure["kind"] == "architecture":  # It is drawn from settings alone.
                shown = resolve(self.settings, figure["experiments"][0])
                figure["shown"] = {"image": image_shape(shown["dataset"]), **shown}
        trials = {
            trial for name, search in self.searches.items() for trial in trial_names(name, search)
        }
        self.experiments = {name: row for name, row in self.rows.items() if name not in trials}
        # The features that an experiment uses, and not just a search's trial.
        self._tested = set(map(_features, self.experiments.values()))
        self._digests: dict[str, str] = {}
        super().__init__(self.preset)

    @cached_property
    def paper(self) -> "Plan":
        """The paper preset as it is committed."""
        return Plan({"preset": "paper"})

    @cached_property
    def _unchanged(self) -> Json:
        return (
            self.paper.settings
            if self.preset == "paper"
            else load_settings({"preset": self.preset})
        )

    def _names(self, wildcards: Any) -> Json:
        """The wildcards, and the entries that their experiment names."""
        names = dict(wildcards.items())
        return self.rows[names["experiment"]] | names if "experiment" in names else names

    def job_settings(self, wildcards: Any) -> Json:
        """As much of an experiment's resolved settings as the wildcards determine."""
        names = self._names(wildcards)
        if "experiment" in names:
            return resolve(self.settings, names["experiment"])
        found = {"seed": self.seed, "dataset": self.settings["datasets"][names["dataset"]]}
        if "network" in names:
            found["network"] = network = network_settings(
                self.settings["networks"][names["network"]]
            )
            entry = self.settings["filters"][names["filters"]]
            found["filters"] = filter_settings(entry, bool(network))
            found["iterations"] = int(names.get("iterations", 1))
        if "blocks" in names:
            found["blocks"] = int(names["blocks"])
        return found

    def facts(self, wildcards: Any) -> Json:
        """A job's settings, with its data's `content`, its `patch_size`, and if it is `tested`."""
        found = self.job_settings(wildcards)
        patch_size = next((stage["size"] for stage in found.get("network", [])), None)
        content = self._content(found["dataset"])
        tested = self._is_tested(wildcards)
        return {**found, "patch_size": patch_size, "content": content, "tested": tested}

    def _is_tested(self, wildcards: Any) -> bool:
        return _features(self._names(wildcards)) in self._tested

    def _kept_or_not(self, pattern: str, wildcards: Any) -> str:
        return pattern if self._is_tested(wildcards) else self.for_trial(pattern)

    def changed(self, wildcards: Any) -> list[str]:
        """The settings in which an experiment departs from the preset's experiment of that name."""
        if wildcards.experiment not in self._unchanged["experiments"]:
            return ["the whole experiment"]
        before = resolve(self._unchanged, wildcards.experiment)
        return list(changed_keys(before, self.job_settings(wildcards)))

    def file(self, pattern: str, wildcards: Any) -> str:
        return pattern.format(**self._names(wildcards))

    def images(self, pattern: str, wildcards: Any) -> str:
        """Data sets that differ only in their split share the images of the first of them."""
        own = self.job_settings(wildcards)["dataset"]
        first = next(
            name
            for name, other in self.settings["datasets"].items()
            if all(other[key] == own[key] for key in ("source", "preprocess"))
            and ("path" not in own or self._content(other) == self._content(own))
        )
        return pattern.format(dataset=first)

    def filters(self, wildcards: Any) -> str:
        """Those of the job's iteration, or else of the first, which identify all the shards."""
        redrawn = filter_rule(self.job_settings(wildcards)) == "learn_dictionaries"
        pattern = self.DICTIONARIES if redrawn else self.FILTERS
        return pattern.format(**{"iteration": 1} | self._names(wildcards))

    def kernel(self, wildcards: Any) -> str:
        settings = self.job_settings(wildcards)
        pattern = {
            "average_kernel": self._kept_or_not(self.AVERAGED, wildcards),
            "index_blocks": self.BLOCK_INDEX,
            "exact_kernel": self._kept_or_not(self.EXACT, wildcards),
            "peer_features": self.PEER,
            "extract_features": self.FEATURES,
            "finite_features": self.FINITE,
            "unstretched_kernel": self.UNSTRETCHED,
            "pyramid_kernel": self.PYRAMID,
        }[kernel_rule(settings)]
        return pattern.format(
            **self._names(wildcards), words=settings["classifier"].get("pyramid_words")
        )

    def trials(self, search: str) -> list[str]:
        return trial_names(search, self.searches[search])

    def trial_settings(self, wildcards: Any) -> list[Json]:
        return [resolve(self.settings, trial) for trial in self.trials(wildcards.search)]

    def trial_models(self, wildcards: Any) -> list[str]:
        return [
            (self.REFINED if "refinement" in self.rows[trial] else self.MODEL).format(
                experiment=trial, draw=draw
            )
            for trial in self.trials(wildcards.search)
            for draw in range(self.searches[wildcards.search]["draws"])
        ]

    def shards(self, wildcards: Any) -> list[str]:
        """Those to average or, for an experiment, those that its curve needs."""
        settings, names = self.job_settings(wildcards), self._names(wildcards)
        count = max(settings.get("curve", [settings["iterations"]]), default=0)
        pattern = self._kept_or_not(self.SHARD, wildcards)
        return [pattern.format(**names, iteration=t) for t in range(1, count + 1)]

    def feature_shards(self, wildcards: Any, block: str) -> list[str]:
        names, count = self._names(wildcards), int(wildcards.iterations)
        return [
            self.FEATURE_SHARD.format(**names, iteration=t, block=block)
            for t in range(1, count + 1)
        ]

    def kernel_blocks(self, wildcards: Any) -> list[str]:
        names = self._names(wildcards)
        pairs = block_pairs(int(names.get("blocks", 0)))
        return [self.KERNEL_BLOCK.format(**names, first=i, second=j) for i, j in pairs]

    def scores(self, wildcards: Any) -> list[str]:
        settings = self.job_settings(wildcards)
        patterns = [self.REFINED_SCORE if "refinement" in settings else self.SCORE]
        patterns += [self.CURVE] * bool(settings.get("curve"))
        patterns += [self.FOLDS] * ("folds" in settings)
        name = wildcards["experiment"]
        draws = range(self.experiments[name]["draws"])
        return [p.format(experiment=name, draw=d) for d in draws for p in patterns]

    def records(self, experiments: Iterable[str] | None = None) -> list[str]:
        names = self.experiments if experiments is None else experiments
        return [self.RECORD.format(experiment=name) for name in names]

    def figure_inputs(self, wildcards: Any) -> dict[str, list[str]]:
        figure = self.figures[wildcards.figure]
        if figure["kind"] in (*THEORY, "stimuli", "searches", "architecture"):
            return {"studies": self._studies_of(figure)}
        return {"records": self.records(figure["experiments"])}

    def _studies_of(self, figure: Json) -> list[str]:
        if figure["kind"] == "stimuli":
            return [self.STIMULI.format(experiment=name) for name in figure["experiments"]]
        searches = [self.SEARCH.format(search=name) for name in figure["searches"]]
        return [self.THEOREMS] if figure["kind"] in THEORY else searches

    def illustrated(self, wildcards: Any) -> Json:
        """The wildcards of the first draw of a figure's experiment."""
        return {"experiment": self.figures[wildcards.figure]["experiments"][0], "draw": 0}

    def final_weights(self, wildcards: Any) -> str:
        """Those of an unstretched experiment's first draw."""
        refined = "refinement" in self.rows[wildcards.experiment]
        return self.file(
            self.REFINED if refined else self.WEIGHTS, {**dict(wildcards.items()), "draw": 0}
        )

    def studies(self) -> list[str]:
        searches = [self.SEARCH.format(search=name) for name in self.searches]
        shown = [study for figure in self.figures.values() for study in self._studies_of(figure)]
        return list(dict.fromkeys(searches + shown))

    def published(self) -> Path:
        """The working directory's published results, or else those that came with the workflow."""
        return PUBLISHED if PUBLISHED.is_dir() else WORKFLOW.parent / PUBLISHED

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        files = {name: self.records([name]) for name in self.experiments}
        files |= {name: [self.FIGURE.format(figure=name)] for name in self.figures}
        for name in self.settings["datasets"]:
            files[f"data_{name}"] = [self.SPLIT.format(dataset=name, draw=0)]
        files |= {name: [self.SEARCH.format(search=name)] for name in self.searches}
        for name, group in self.settings["targets"].items():
            files[name] = list(dict.fromkeys(file for member in group for file in files[member]))
        return files

    def collection(self, wildcards: Any) -> Collection | None:
        dataset = self.job_settings(wildcards)["dataset"]
        return Collection.of(dataset) if "path" in dataset else None

    def _content(self, dataset: Json) -> str:
        own = "path" in dataset
        return survey(Collection.of(dataset)).digest if own else self.data_digest(dataset["source"])

    def data_digest(self, name: str) -> str:
        if name not in self._digests:
            folder = sources()[name].folder(self.settings["data_dir"])
            self._digests[name] = data_digest(sources()[name], folder)
        return self._digests[name]

    def refuse_unverified(self, name: str) -> None:
        if self.data_digest(name) != SOUND_DATA and name not in self.settings["accept_unverified"]:
            source = sources()[name]
            verify(source, source.folder(self.settings["data_dir"]), accept_unverified=False)

    def cost(self, rule: str, wildcards: Any) -> Cost:
        if rule.startswith(TRIAL):
            return replace(self.cost(rule.removeprefix(TRIAL), wildcards), disk_bytes=0)
        if rule == "download":
            source = sources()[wildcards.source]
            missing = source.missing(source.folder(self.settings["data_dir"]))
            size = 1e6 * source.download_mb * bool(missing)
            return Cost(disk_bytes=size, download_bytes=size)
        if not hasattr(Costs, rule):
            return Cost(10 * (rule == "check_theorems"))
        return getattr(Costs(self.job_settings(wildcards), self.settings["batch_size"]), rule)()
