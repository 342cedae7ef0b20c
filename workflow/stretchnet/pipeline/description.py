"""The settings and the sizes of one job, as far as its wildcards determine them."""

from dataclasses import dataclass, field

from stretchnet.classifiers.base import Classifier
from stretchnet.config.dataset import Dataset
from stretchnet.costs import Sizes
from stretchnet.datasets.preprocess import Preprocessing
from stretchnet.datasets.sources import Source
from stretchnet.datasets.splits import Protocol
from stretchnet.extractors.base import Extractor, Learning
from stretchnet.images.survey import Collection
from stretchnet.refinement.schedule import Refinement


@dataclass(eq=False)
class JobDescription:
    """All that is known of a job before it runs. Its script is given only what its step names."""

    seed: int
    source: str
    collection: Collection | None
    content: str  # A digest of the data, which is the same for all sound copies of a source.
    preprocess: Preprocessing
    protocol: Protocol
    metric: str
    sizes: Sizes
    # The rest are set only for a job that works on an experiment's files.
    learning: Learning = field(init=False)
    extractor: Extractor = field(init=False)
    classifier: Classifier = field(init=False)
    refinement: Refinement | None = None
    tested: bool = True  # False for the features that only a search uses: they skip test images.
    refit: bool = True  # False for a search's trial.
    decoding_bytes: int = 0  # To open the largest of a user's images.
    weights: str = ""  # A digest of the folder that holds a pretrained network.
    origin: Source | None = None  # How a publisher's files are read. A user's images have none.
    iterations: int | None = None
    blocks: int = 1
    curve: tuple[int, ...] = ()
    folds: int = 0
    turn: int = 0  # The jobs of an earlier turn start first.


def sizes_of(dataset: Dataset, batch: int) -> Sizes:
    """Estimate the sizes of one draw of a data set, from its settings alone."""
    source = dataset.origin
    split = dataset.split
    train, test = source.images
    classes = source.classes
    if not dataset.path:  # Of a user's images, the excluded classes are gone already.
        classes = max(classes - len(split.exclude), 2)
    elif split.test_parts and not test:
        test = train // split.test_parts
        train -= test
    used = min(train, (split.train_per_class or train) * classes)
    test = test or train - used
    test = min(test, (split.test_per_class or test) * classes)
    return Sizes(used, test, sum(source.images), classes, dataset.image_shape, batch)
