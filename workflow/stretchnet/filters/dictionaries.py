"""The dictionaries of our own recipe, learned stage by stage without labels."""

import numpy as np

from stretchnet.backends.current import backend, to_device, to_host
from stretchnet.common import Array
from stretchnet.datasets.pixels import LUMA
from stretchnet.datasets.store import ImageStore
from stretchnet.filters.patches import sample_patches
from stretchnet.network.coding import CodingStage, Dictionary

DAMPING = 0.1  # Whitening and standardising add this share of the mean variance to each variance.
TINY = 1e-12


def _norms(rows: Array) -> Array:
    return np.linalg.norm(rows, axis=1, keepdims=True)


def whitening_of(patches: Array, ignored: Array, stage: CodingStage, whiten: bool) -> Array:
    """Return the (values, rank) map onto the leading principal axes of (patches, values).

    It is blind to the direction `ignored`. Strong patches are first scaled down, or they would
    decide the axes alone.
    """
    unit = (ignored / (np.linalg.norm(ignored) or 1)).astype(patches.dtype)
    rest = patches - np.outer(patches @ unit, unit)
    norms = _norms(rest)
    tamed = rest / np.hypot(norms, stage.floor * norms.mean() + TINY)
    held = to_device(tamed)
    variances, axes = np.linalg.eigh(to_host(held.T @ held).astype(np.float64) / len(tamed))
    if whiten:
        axes /= np.sqrt(variances.clip(0) + DAMPING * variances.mean() + TINY)
    axes = axes[:, ::-1][:, : min(stage.rank, max(len(unit) - 1, 1))]
    axes = (axes - np.outer(unit, unit @ axes)).astype(np.float32)
    scale = _norms(rest @ axes).mean()
    # Flat images leave only rounding errors, which must not be scaled up into features.
    return axes / scale if norms.mean() > 1e-5 * _norms(patches).mean() else 0 * axes


def spherical_kmeans(points: Array, count: int, rounds: int, rng: np.random.Generator) -> Array:
    """Cluster (points, rank) into (`count`, rank) atoms of norm 1.

    The atoms start as random points. One that attracts no point stays where it is.
    """
    atoms = rng.choice(points, count, replace=len(points) < count)
    parts = list(map(to_device, np.array_split(points, len(points) // 2000 + 1)))
    for _ in range(rounds):
        units = to_device(atoms / (_norms(atoms) + TINY))
        nearest = to_host(backend().xp.hstack([(part @ units.T).argmax(axis=1) for part in parts]))
        atoms[np.unique(nearest)] = 0
        np.add.at(atoms, nearest, points)  # A GPU would add them in another order each time.
    return atoms / (_norms(atoms) + TINY)


def flattening_of(outputs: Array, count: int, rng: np.random.Generator) -> Array:
    """Return the (maps, `count`) F for which x - x F F' shrinks that many principal axes.

    They shrink to the size of the next axis. The axes are those of a cell's vector of maps, the
    last dimension of the centred `outputs`.
    """
    from sklearn.utils.extmath import randomized_svd

    cells = outputs.reshape(-1, outputs.shape[-1])
    _, sizes, axes = randomized_svd(cells, count + 1, n_iter=4, random_state=rng.integers(2**31))
    return (axes.T * np.sqrt(1 - (sizes[-1] + TINY) / (sizes + TINY)))[:, :-1].astype(np.float32)


def _fading(size: int, share: float) -> Array:
    """Multiplying a patch by this keeps its luminance, and that share of its colour."""
    pixel = share * np.eye(len(LUMA)) + (1 - share) * LUMA[:, None]
    return np.kron(np.eye(size**2), pixel).astype(np.float32)


def learn_dictionary(
    maps: Array,
    stage: CodingStage,
    rng: np.random.Generator,
    *,
    first: bool,
    count: int,
    rounds: int,
    whiten: bool,
    chroma: float,
) -> Dictionary:
    """Learn a stage's dictionary from `count` patches of (images, height, width, maps).

    The `first` stage ignores brightness. The others ignore what all patches share.
    """
    patches = sample_patches(ImageStore(maps), np.arange(len(maps)), stage.size, count, rng)
    ignored = np.ones(patches.shape[1]) if first else patches.mean(axis=0)
    if first and maps.shape[3] == len(LUMA) and chroma != 1:
        fade = _fading(stage.size, chroma)
        whitening = fade @ whitening_of(patches @ fade, ignored, stage, whiten)
    else:
        whitening = whitening_of(patches, ignored, stage, whiten)
    white = patches @ whitening
    white /= np.hypot(_norms(white), stage.floor)
    strong = rng.random(len(white)) < _norms(white)[:, 0] ** 2  # Faint patches are mostly noise.
    atoms = spherical_kmeans(white[strong] if strong.any() else white, stage.maps, rounds, rng)
    return Dictionary(whitening, atoms.T)
