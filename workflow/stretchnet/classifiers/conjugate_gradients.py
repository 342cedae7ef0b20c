"""Solves ridge on a kernel that is too large for memory, by preconditioned conjugate gradients."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile

import numpy as np

from stretchnet.classifiers.kernel import Problem
from stretchnet.common import Array
from stretchnet.kernels.tiles import spans
from stretchnet.progress import progress

LANDMARKS = 2000
TOLERANCE = 1e-4  # Of a residual's norm, as a share of its targets'.
MOST_STEPS = 500
CACHED_SIDE = 256  # A tile of this side stays in cache from its reading to its second product.


def _lower_tiles(strip: slice) -> Iterator[tuple[slice, slice]]:
    """Yield the rows and columns of each tile of a strip that is on or below the diagonal."""
    for top in range(strip.start, strip.stop, CACHED_SIDE):
        rows = slice(top, min(top + CACHED_SIDE, strip.stop))
        for left in range(0, top, CACHED_SIDE):
            yield rows, slice(left, min(left + CACHED_SIDE, top))
        yield rows, rows


@contextmanager
def on_disk(problem: Problem) -> Iterator[Callable[[Array], Array]]:
    """Give a function that multiplies (members, columns) vectors by the problem's block.

    Gathering the entries and taking the arc-cosine step costs as much as twenty products. So it is
    done once, into a file of the lower triangle's tiles that no kill can leave behind.
    """
    kernel = problem.kernel
    members = problem.members
    tiles = []
    buffer = np.empty(CACHED_SIDE**2, np.float32)
    with TemporaryFile(dir=kernel.folder) as file:
        for span in progress("strips of the kernel", spans(len(members))):
            strip = kernel.between(members[span], members[: span.stop]) / problem.scale
            for rows, columns in _lower_tiles(span):
                tile = strip[rows.start - span.start : rows.stop - span.start, columns]
                file.write(np.ascontiguousarray(tile, np.float32).data)
                tiles.append((rows, columns, buffer[: tile.size].reshape(tile.shape)))

        def multiply(vectors: Array) -> Array:
            products = np.zeros(vectors.shape)
            vectors = np.ascontiguousarray(vectors, np.float32)
            file.seek(0)
            for rows, columns, tile in tiles:
                file.readinto(tile.data)
                products[rows] += tile @ vectors[columns]
                if rows != columns:
                    products[columns] += tile.T @ vectors[rows]
            return products

        yield multiply


def preconditioner(problem: Problem) -> Callable[[Array, Array], Array]:
    """Return a function that roughly solves (members, columns), given their mean penalties.

    It takes the block to be its Nystrom approximation from some evenly spaced images, plus the
    mean of what that leaves on the diagonal.
    """
    kernel = problem.kernel
    members = problem.members
    landmarks = members[:: -(-len(members) // LANDMARKS)]
    values, vectors = np.linalg.eigh(kernel.among(landmarks))
    kept = values > 1e-6 * values[-1]
    root = vectors[:, kept] / np.sqrt(values[kept] * problem.scale)
    factor = np.empty((len(members), root.shape[1]))
    for span in spans(len(members)):
        factor[span] = kernel.between(members[span], landmarks) @ root
    values, axes = np.linalg.eigh(factor.T @ factor)
    rest = max(kernel.diagonal(members).mean() / problem.scale - values.sum() / len(members), 0)

    def solve(residuals: Array, penalties: Array) -> Array:
        along = axes.T @ (factor.T @ residuals) / (values[:, None] + rest + penalties)
        return (residuals - factor @ (axes @ along)) / (rest + penalties)

    return solve


def solve_iteratively(problem: Problem, targets: Array, penalties: Array) -> tuple[Array, Array]:
    """Solve (block + diag(penalties)) @ x = targets for each column, and say which converged.

    `targets`, `penalties` and x are (members, columns). The columns share each pass over the block.
    """
    solve = preconditioner(problem)
    limits = TOLERANCE * np.linalg.norm(targets, axis=0)
    solutions, directions = np.zeros((2, *targets.shape))
    residuals = targets.copy()
    sizes = np.ones(len(limits))
    with on_disk(problem) as multiply:
        for _ in progress("steps, at most", range(MOST_STEPS)):
            unsolved = np.linalg.norm(residuals, axis=0) > limits
            if not unsolved.any():
                break
            solved = solve(residuals[:, unsolved], penalties[:, unsolved].mean(axis=0))
            size = np.sum(solved * residuals[:, unsolved], axis=0)
            direction = solved + size / sizes[unsolved] * directions[:, unsolved]
            product = multiply(direction) + penalties[:, unsolved] * direction
            step = size / np.sum(direction * product, axis=0)
            solutions[:, unsolved] += step * direction
            residuals[:, unsolved] -= step * product
            directions[:, unsolved] = direction
            sizes[unsolved] = size
    return solutions, np.linalg.norm(residuals, axis=0) <= limits
