"""An experiment's record: the JSON file that tables and figures read. See docs/records.md."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from stretchnet.bundled import load_bundled
from stretchnet.common import Json, StretchnetError
from stretchnet.datasets.sources import sources
from stretchnet.files import digest, json_text, write_text
from stretchnet.filters.learner import FilterMethod
from stretchnet.methods import methods_of
from stretchnet.records.stated import comparable, completed

FORMAT = 2
READABLE_FORMATS = 1, 2
WHOLE = "the whole experiment"  # What has `changed` in an experiment that the preset lacks.
SHARED = "preprocess", "describe_images"  # The rules that run once for all draws.
FURTHER = "score_iterations", "score_folds"  # Those that the test score does not need.


def family(settings: Json) -> str:
    """Return whose method a record's settings describe."""
    return methods_of(FilterMethod).get(settings["filters"]["method"], FilterMethod).family


@dataclass
class Record:
    """An experiment's settings and the results of its draws."""

    id: str
    created: str
    data: Json
    settings: Json
    changed: list[str]
    code: str
    draws: list[Json]

    @property
    def fingerprint(self) -> str:
        """A digest that is equal for records whose draws belong together."""
        return digest(self.id, comparable(self.settings), self.data["digest"], self.code)

    @property
    def is_own(self) -> bool:
        """Whether its experiment is a row of the user's, which the preset does not have."""
        return WHOLE in self.changed

    @property
    def metric(self) -> str:
        """The score that is reported first, which is `accuracy` or `recall`."""
        return self.settings["dataset"]["metric"]

    @property
    def images(self) -> Json:
        """The first draw's counts of classes and of images."""
        return self.draws[0]["images"]

    @property
    def refitted(self) -> bool:
        """Whether the final model saw the validation images too."""
        refinement = self.settings.get("refinement")
        return refinement is None or any(map(refinement.get, ("refit_epochs", "retrain")))

    @property
    def fitted_images(self) -> int:
        """The number of images that the final model learned from."""
        return self.images["train"] - (0 if self.refitted else self.images["validation"])

    @property
    def core_minutes(self) -> float:
        """The processor time of all that it needed, whether or not others need some of that too."""
        seconds = sum(sum(draw["seconds"].values()) for draw in self.draws)
        shared = sum(draw["seconds"].get(rule, 0) for draw in self.draws[1:] for rule in SHARED)
        return (seconds - shared) / 60

    @property
    def peak_mb(self) -> int:
        """The memory of its largest job."""
        return max(draw["peak_mb"] for draw in self.draws)

    @property
    def cards(self) -> list[str]:
        """The GPUs that did some of its work. Its times leave that work out."""
        devices = {device for draw in self.draws for device in draw.get("devices", [])}
        return sorted(device for device in devices if not device.endswith("cpu"))

    def draw_minutes(self, *further: str) -> float:
        """Return the processor time of one draw's test score, and of any `further` rules.

        Of the work on a whole data set, a draw pays for the images that it used.
        """
        used = self.images["train"] + self.images["test"]
        source = sources().get(self.data["source"])
        shares = dict.fromkeys(SHARED, used / sum(source.images) if source else 1.0)
        shares |= {rule: 0 for rule in FURTHER if rule not in further}
        return statistics.fmean(
            sum(shares.get(rule, 1) * seconds / 60 for rule, seconds in draw["seconds"].items())
            for draw in self.draws
        )

    @property
    def folds(self) -> list[Json]:
        """The folds of all its draws."""
        return [fold for draw in self.draws for fold in draw.get("folds", [])]

    def score(self, fit: str = "test", metric: str | None = None) -> tuple[float, float | None]:
        """Return the mean and standard deviation over draws of `test` or `before_refit`."""
        return mean_and_sd([draw[fit][metric or self.metric] for draw in self.draws])

    def describe_data(self) -> str:
        """Return its data set's title, with the numbers of images."""
        title = data_title(self.data)
        return f"{title}, {self.images['train']:,} training and {self.images['test']:,} test images"

    def text(self) -> str:
        """Return the content of its file, in the present format."""
        return json_text({"format": FORMAT, **asdict(self)})

    def save(self, path: Path) -> None:
        """Write it to a file."""
        write_text(path, self.text())


def known_copy(data: Json) -> Json | None:
    """Return the kind and the fault of an unverified copy of a data set, if they are known."""
    return load_bundled("resources/copies.yaml").get(data.get("digest"))


def data_title(data: Json) -> str:
    """Return a data set's title, which says so if the copy is unverified."""
    if data["verified"]:
        return data["title"]
    copy = known_copy(data)
    return f"{data['title']} (unverified{', ' + copy['kind'] if copy else ''} copy)"


def mean_and_sd(values: Sequence[float]) -> tuple[float, float | None]:
    """Return the mean, and the sample standard deviation if there is more than one value."""
    return statistics.fmean(values), statistics.stdev(values) if len(values) > 1 else None


def load_record(path: Path) -> Record:
    """Read a record of any format, and give it the settings that the present format states."""
    try:
        content = json.loads(path.read_bytes())
        number = content.pop("format")
        if number not in READABLE_FORMATS:
            raise StretchnetError(
                f"{path} has record format {number!r}, and this version reads up to {FORMAT}. "
                "Update stretchnet."
            )
        record = Record(**content)
        record.settings = completed(record.settings, number)
        # Each of these fails if a part is missing.
        record.score(), record.describe_data(), record.fingerprint
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise StretchnetError(f"{path} is not a whole record: {error!r}") from error
    if not record.id.replace("+", "").isidentifier():
        raise StretchnetError(
            f"{path} has {record.id!r} for an id, which is not an experiment's name"
        )
    return record


def record_paths(folder: Path) -> list[Path]:
    """Return the JSON files of a folder in order, less those that are still being written."""
    return sorted(folder.glob("[!.]*.json"))


def load_records(folder: Path) -> list[Record]:
    """Read the records that lie directly in a folder."""
    return [load_record(path) for path in record_paths(folder)]
