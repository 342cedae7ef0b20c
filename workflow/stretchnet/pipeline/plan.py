"""A configuration as the rules see it: its targets, and what a job's wildcards stand for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from stretchnet.common import WORKFLOW, Json
from stretchnet.configuration.loading import load_configuration
from stretchnet.configuration.searches import trial_names
from stretchnet.costs import Cost
from stretchnet.data.sources import Source, sources
from stretchnet.data.survey import survey
from stretchnet.data.verify import verify
from stretchnet.experiment import Experiment
from stretchnet.extractors.base import WholeExtractor
from stretchnet.extractors.descriptor import Described
from stretchnet.extractors.pretrained import Pretrained
from stretchnet.pipeline.digests import SOUND_DATA, data_digest, folder_digest
from stretchnet.pipeline.paths import File, Paths
from stretchnet.pipeline.setup import Setup
from stretchnet.pipeline.work import Work, sizes_of
from stretchnet.records.record import WHOLE
from stretchnet.records.stated import changed_keys, stated

PUBLISHED = Path("results/published")
FEATURES = "dataset", "network", "filters"  # Experiments that agree in these names share files.
DECIDING = *FEATURES, "experiment", "learning", "extractor", "iterations", "blocks"  # Of a `Work`.


def _files(experiment: Experiment) -> dict[str, str | None]:
    """The wildcards that name its files in their shared folder."""
    extractor = experiment.extractor
    whole = extractor.file if isinstance(extractor, WholeExtractor) else None
    return {"learning": extractor.learning.file, "extractor": whole}


def _lateness(experiment: Experiment) -> tuple[bool, bool]:
    """Kernels in blocks and descriptors come first, while the disk still has room for them."""
    return experiment.blocks == 1, not isinstance(experiment.extractor, Described)


def _weights(experiment: Experiment) -> str:
    """Return a digest of its pretrained network, if that lies in a folder of the user's."""
    extractor = experiment.extractor
    if isinstance(extractor, Described) and isinstance(extractor.filters, Pretrained):
        return folder_digest(Path(extractor.filters.name).expanduser())
    return ""


class Plan(Paths):
    """`layers` are the user's configuration. `wildcards` are Snakemake's, for one job."""

    def __init__(self, *layers: Json) -> None:
        config, self.warnings = load_configuration(*layers)
        self.config = config
        super().__init__(config.preset)
        self.setup = Setup(
            config.data_dir, config.accept_unverified, config.mirrors, config.batch_size
        )
        self.trials = {name: trial_names(name, search) for name, search in config.searches.items()}
        self.everything = {name: config.experiment(name) for name in config.experiments}
        untested = {trial for trials in self.trials.values() for trial in trials}
        self.experiments = [name for name in config.experiments if name not in untested]
        self._sharing: dict[tuple[str, ...], list[str]] = {}
        for name in sorted(self.everything, key=lambda name: _lateness(self.everything[name])):
            self._sharing.setdefault(self._folder({"experiment": name}), []).append(name)
        self._work: dict[tuple[Any, ...], Work] = {}
        self._digests: dict[str, str] = {}

    @cached_property
    def paper(self) -> "Plan":
        """The paper preset as it is committed."""
        return Plan({"preset": "paper"})

    @cached_property
    def _unchanged(self) -> dict[str, Experiment]:
        preset = self.config.preset
        return (self.paper if preset == "paper" else Plan({"preset": preset})).everything

    def changed(self, name: str) -> list[str]:
        """The settings in which an experiment departs from the preset's experiment of that name."""
        if name not in self._unchanged:
            return [WHOLE]
        return list(changed_keys(stated(self._unchanged[name]), stated(self.everything[name])))

    def names(self, wildcards: Mapping[str, Any]) -> Json:
        """The wildcards, over the entries that their experiment names."""
        given = dict(wildcards.items())
        if "experiment" not in given:
            return given
        return vars(self.config.experiments[given["experiment"]]) | given

    def _folder(self, wildcards: Mapping[str, Any]) -> tuple[str, ...]:
        names = self.names(wildcards)
        return tuple(names[key] for key in FEATURES if key in names)

    def files_named(self, wildcard: str, scope: str | None = None) -> set[str]:
        """The values of `learning` or of `extractor`, perhaps only for learning of one scope."""
        chosen = (
            e for e in self.everything.values() if scope in (None, e.extractor.learning.scope)
        )
        return {name for experiment in chosen if (name := _files(experiment)[wildcard])}

    def work(self, wildcards: Mapping[str, Any]) -> Work:
        given = dict(wildcards.items())
        key = tuple(map(given.get, DECIDING))
        if key not in self._work:
            self._work[key] = self._work_of(given)
        return self._work[key]

    def _work_of(self, given: Json) -> Work:
        folder = self._folder(given)
        dataset, config = self.config.datasets[folder[0]], self.config
        work = Work(
            config.seed,
            str(dataset.source),
            dataset.collection,
            self._content(folder[0]),
            dataset.preprocess,
            dataset.split,
            dataset.metric,
            sizes_of(dataset, config.batch_size),
            decoding_bytes=survey(dataset.collection).working_bytes if dataset.collection else 0,
            keep_features=config.keep_features,
            origin=None if dataset.collection else self.description(str(dataset.source)),
        )
        turns = (
            turn for turn, other in enumerate(self._sharing, 1) if other[: len(folder)] == folder
        )
        work.turn = next(turns, 0)
        if len(folder) < len(FEATURES):
            return work
        name = given.get("experiment") or self._user_of(folder, given)
        experiment = self.everything[name]
        if not any(other in self.experiments for other in self._sharing[folder]):
            work.tested, work.sizes = False, work.sizes._replace(test=0)
        work.extractor, work.learning = experiment.extractor, experiment.extractor.learning
        work.weights = _weights(experiment)
        if "experiment" not in given:
            work.iterations = int(given.get("iterations", 1))
            work.blocks = int(given.get("blocks", 1))
            return work
        work.classifier, work.refinement = experiment.classifier, experiment.refinement
        work.iterations, work.blocks = experiment.iterations, experiment.blocks
        work.curve, work.folds = experiment.curve, experiment.folds
        work.refit = name in self.experiments
        return work

    def _user_of(self, folder: tuple[str, ...], given: Json) -> str:
        """An experiment that needs the file. All that do agree in the settings that decide it."""
        wildcard = "learning" if "learning" in given else "extractor"
        for name in self._sharing.get(folder, []):
            if _files(self.everything[name])[wildcard] == given.get(wildcard):
                return name
        raise LookupError(f"No experiment uses that file of {'/'.join(folder)}.")

    def file(self, pattern: str, wildcards: Mapping[str, Any], **others: Any) -> str:
        return File.of(pattern, self.names(wildcards) | others)

    def kernel_file(self, pattern: str, wildcards: Mapping[str, Any], **others: Any) -> str:
        """A file that is kept, unless only a search uses it, or no row keeps that shard."""
        users = [n for n in self._sharing[self._folder(wildcards)] if n in self.experiments]
        kept = any(pattern != self.SHARD or self.config.experiments[n].keep_shards for n in users)
        return self.file(pattern if kept else self.for_trial(pattern), wildcards, **others)

    def learned(self, wildcards: Mapping[str, Any]) -> str:
        """That of the job's iteration, or else of the first."""
        learning, iteration = self.work(wildcards).learning, wildcards.get("iteration", 1)
        pattern = self.LEARNED[learning.scope]
        return self.file(pattern, wildcards, learning=learning.file, iteration=iteration)

    def _holder(self, wanted: str) -> str:
        """Data sets that differ only in their split share the images of the first of them."""
        datasets = self.config.datasets
        return next(
            name
            for name, other in datasets.items()
            if (other.source, other.preprocess)
            == (datasets[wanted].source, datasets[wanted].preprocess)
            and self._content(name) == self._content(wanted)
        )

    def images(self, pattern: str, wildcards: Mapping[str, Any]) -> str:
        return File.of(pattern, {"dataset": self._holder(self._folder(wildcards)[0])})

    @cached_property
    def briefly_used(self) -> set[str]:
        """The data sets whose images only searches read, or only descriptors."""
        used, kept = set(), set()
        for name, experiment in self.everything.items():
            used.add(holder := self._holder(self.config.experiments[name].dataset))
            if name in self.experiments and not isinstance(experiment.extractor, Described):
                kept.add(holder)
        return used - kept

    def scores(self, name: str) -> list[str]:
        """All the files of an experiment's test scores."""
        experiment, draws = self.everything[name], self.config.experiments[name].draws
        wanted = {
            self.REFINED_SCORE if experiment.refinement else self.SCORE: True,
            self.CURVE: experiment.curve,
            self.FOLDS: experiment.folds,
        }
        patterns = list(filter(wanted.get, wanted))
        return [
            File.of(pattern, {"experiment": name, "draw": draw})
            for draw in range(draws)
            for pattern in patterns
        ]

    def records(self, names: Iterable[str]) -> list[str]:
        return [self.RECORD.format(experiment=name) for name in names]

    @cached_property
    def targets(self) -> dict[str, list[str]]:
        files = {name: self.records([name]) for name in self.experiments}
        files |= {name: [self.FIGURE.format(figure=name)] for name in self.config.figures}
        files |= {
            f"data_{name}": [self.SPLIT.format(dataset=name, draw=0)]
            for name in self.config.datasets
        }
        files |= {name: [self.SEARCH.format(search=name)] for name in self.config.searches}
        for name, group in self.config.targets.items():
            files[name] = list(dict.fromkeys(file for member in group for file in files[member]))
        return files

    def left_out(self) -> set[str]:
        """The experiments and searches that wait to be asked for, and have not run."""
        results = dict.fromkeys(self.experiments, self.RECORD) | dict.fromkeys(
            self.trials, self.SEARCH
        )
        files = {
            name: results[name].format(experiment=name, search=name)
            for name in self.config.on_request
        }
        return {name for name, file in files.items() if not Path(file).exists()}

    def published(self) -> Path:
        """The working directory's published results, or else those that came with the workflow."""
        return PUBLISHED if PUBLISHED.is_dir() else WORKFLOW.parent / PUBLISHED

    def _content(self, name: str) -> str:
        dataset = self.config.datasets[name]
        collection = dataset.collection
        return survey(collection).digest if collection else self.data_digest(str(dataset.source))

    def data_digest(self, source: str) -> str:
        if source not in self._digests:
            folder = sources()[source].folder(self.config.data_dir)
            self._digests[source] = data_digest(sources()[source], folder)
        return self._digests[source]

    def description(self, name: str) -> Source:
        """Return a source's row of sources.yaml without its addresses, which decide no result."""
        return replace(sources()[name], mirrors=())

    def download_cost(self, name: str) -> Cost:
        source = sources()[name]
        size = (
            1e6 * source.download_mb if source.missing(source.folder(self.config.data_dir)) else 0
        )
        return Cost(disk_bytes=1e6 * source.kept_mb if size else 0, download_bytes=size)

    def refuse_unverified(self, name: str) -> None:
        if self.data_digest(name) != SOUND_DATA and name not in self.config.accept_unverified:
            source = sources()[name]
            verify(source, source.folder(self.config.data_dir), accept_unverified=False)
