"""Simulations of Theorems 3.2, 4.1 and 5.1, through the functions that the pipeline itself uses.

D, M and L all differ, except where a misprint has no meaning unless A is square.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stretchnet.common import Array, Json
from stretchnet.filters.stretch import Basis, stretch, stretched_weights
from stretchnet.kernels.last_layers.arc_cosine import arc_cosine
from stretchnet.kernels.shards import linear_kernel, running_averages
from stretchnet.network import layers
from stretchnet.network.stages import Stage
from stretchnet.seeds import Position, stream

DATA = {"source": "synthetic", "title": "seeded random vectors", "sample": False, "verified": True}
INPUTS = 9
UNITS = 6
WIDTHS = [4**power for power in range(2, 8)]
REPEATS = 30
# For the bound: a region's patches, the trials of each case, and the columns behind a limit that
# has no closed form.
PATCHES = 100
TRIALS = 400
REFERENCE_COLUMNS = 200_000
BOUND_GRID: Json = {"iterations": (1, 4, 16), "width": (4, 16, 64), "delta": (0.05, 0.2, 0.5)}


def _error(estimate: Array, exact: Array) -> float:
    return float(np.linalg.norm(estimate - exact) / np.linalg.norm(exact))


def _rms(errors: list) -> list[float]:
    """Over the repeats, which are the first axis."""
    return [float(f"{value:.4g}") for value in np.sqrt(np.mean(np.square(errors), axis=0))]


def _limit(left: Array, right: Array) -> Array:
    """Theorem 4.1, from rows of A'x and of A'y."""
    return arc_cosine(left @ right.T, (left**2).sum(axis=1), (right**2).sum(axis=1))


def vectors(rng: np.random.Generator) -> Json:
    """Figure 1: a few weight vectors in the plane, and the columns of AW."""
    basis = np.array([[1.0, 0.7, -0.2, -0.9], [0.3, 0.8, 0.4, -0.5]])
    width = 400
    stretched = width**0.5 * stretch(Basis(basis), width, rng).matrix
    return {"original": basis.tolist(), "stretched": stretched.round(3).tolist()}


def covariance(rng: np.random.Generator) -> Json:
    """Theorem 3.2: how far the stretched columns' covariance is from AA'/L and from AA'/M."""
    basis = rng.standard_normal((INPUTS, UNITS))

    def errors(width: int) -> list[float]:
        columns = stretch(Basis(basis), width, rng).matrix
        estimate = columns @ columns.T / width
        return [_error(estimate, basis @ basis.T / divisor) for divisor in (width, UNITS)]

    corrected, printed = zip(
        *(_rms([errors(w) for _ in range(REPEATS)]) for w in WIDTHS), strict=True
    )
    return {"steps": WIDTHS, "corrected": corrected, "printed": printed}


def convergence(rng: np.random.Generator) -> Json:
    """Theorem 4.1: finite stretching against the limit, with |A'x| and with the printed |Ax|."""
    inputs = rng.standard_normal((12, INPUTS))

    def errors(basis: Array, limit: Array) -> list[float]:
        def once(width: int) -> float:
            hidden = np.maximum(inputs @ stretch(Basis(basis), width, rng).matrix, 0)
            return _error(hidden @ hidden.T, limit)

        return _rms([list(map(once, WIDTHS)) for _ in range(REPEATS)])

    basis = rng.standard_normal((INPUTS, UNITS))
    square = rng.standard_normal((INPUTS, INPUTS))
    right = inputs @ square
    wrong = np.linalg.norm(inputs @ square.T, axis=1)
    # The paper has |A'x| in front, and |Ax| in the angle.
    printed = arc_cosine(right @ right.T, wrong**2, wrong**2)
    printed *= np.outer(*[np.linalg.norm(right, axis=1) / wrong] * 2)
    return {
        "steps": WIDTHS,
        "corrected": errors(basis, _limit(inputs @ basis, inputs @ basis)),
        "printed": errors(square, printed),
    }


def pooled(rng: np.random.Generator, seed: int) -> Json:
    """Algorithm 1 against the exact pooled kernel of section 5.1."""
    images = rng.standard_normal((8, 6, 6, 1))
    basis = rng.standard_normal((INPUTS, UNITS))
    network = [Stage(maps=16, size=3, normalise=False, pool_size=4)]
    steps = [1, 4, 16, 64, 256]
    patches = sliding_window_view(images[..., 0], (3, 3), axis=(1, 2)).reshape(-1, INPUTS) @ basis
    exact = _limit(patches, patches).reshape(8, 16, 8, 16).mean(axis=(1, 3))

    def errors(draw: int) -> list[float]:
        weights = (
            stretched_weights(Basis(basis), network, Position(seed, draw, t + 1))
            for t in range(steps[-1])
        )
        features = (
            layers.forward(images, network, iteration).reshape(8, -1) for iteration in weights
        )
        averages = list(running_averages(linear_kernel(rows, rows[:0]) for rows in features))
        return [_error(averages[t - 1].matrix(), exact) for t in steps]

    return {"steps": steps, "corrected": _rms(list(map(errors, range(REPEATS))))}


def _pooled_products(regions: Array, count: int, pooling: str, rng: np.random.Generator) -> Array:
    """h(x) h(y) for each of `count` columns of W. `regions` holds both images' A'p."""
    products = []
    for start in range(0, count, 2048):
        drives = regions @ rng.standard_normal((UNITS, min(2048, count - start)), np.float32)
        maps = np.maximum(drives, 0, out=drives)
        products.append((maps.max(axis=1) if pooling == "max" else maps.mean(axis=1)).prod(axis=0))
    return np.concatenate(products)


def bound(rng: np.random.Generator) -> Iterator[Json]:
    """How often the error exceeds Theorem 5.1's bound, as printed and without its 1/I^2."""
    basis = rng.standard_normal((INPUTS, UNITS))
    shape = [max(BOUND_GRID[key]) for key in ("iterations", "width")]
    for pooling, filled in product(("average", "max"), (PATCHES, 1)):
        first = rng.standard_normal((filled, INPUTS))
        regions = np.stack([first, first + 0.3 * rng.standard_normal(first.shape)]) @ basis
        # The other patches are zero. They add nothing to a maximum, and dilute an average.
        share = (filled / PATCHES) ** 2 if pooling == "average" else 1
        limit = _limit(*regions).mean()
        regions = regions.astype(np.float32)
        if pooling == "max" and filled > 1:
            limit = _pooled_products(regions, REFERENCE_COLUMNS, pooling, rng).mean(dtype=float)
        samples = _pooled_products(regions, TRIALS * shape[0] * shape[1], pooling, rng).reshape(
            TRIALS, *shape
        )
        norms = np.sqrt((regions**2).sum(axis=(1, 2)).prod())
        for iterations, width, delta in product(*BOUND_GRID.values()):
            errors = share * np.abs(samples[:, :iterations, :width].mean(axis=(1, 2)) - limit)
            allowed = np.sqrt(2 / (iterations * width * delta)) * norms
            yield {
                "pooling": pooling,
                "filled": filled,
                "iterations": iterations,
                "width": width,
                "delta": delta,
                "printed": float(np.mean(errors > allowed / PATCHES)),
                "corrected": float(np.mean(errors > allowed)),
            }


def run_all(seed: int) -> Json:
    """Run every simulation, and return the content of the `theorems` study."""
    return {
        "vectors": vectors(stream("theorems", seed, 0)),
        "covariance": covariance(stream("theorems", seed, 1)),
        "convergence": convergence(stream("theorems", seed, 2)),
        "pooled": pooled(stream("theorems", seed, 3), seed),
        "bound": list(bound(stream("theorems", seed, 4))),
        "patches": PATCHES,
        "trials": TRIALS,
    }
