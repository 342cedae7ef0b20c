"""A network's features in 4 bits each, which makes the model of many images small.

A classifier's weights are large and nearly cancel, so they multiply any rounding. But between
standardised features, such as our recipe's, a kernel is mostly a term in |x||y| and one in x.y.
Both of those terms are kept exact, and only the small remainder sees the rounding.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stretchnet.common import Array
from stretchnet.kernels.tiles import pieces, squared_norms

HIGHEST = 15  # Of the codes.
PIECE = 128  # The rows that are packed at one time.


@dataclass
class Packed:
    """A matrix whose first columns each have 16 levels, evenly from their least to their most."""

    codes: Array  # Bytes. The low half of each is an even column's, and the high half the next's.
    levels: Array  # (2, columns): each column's lowest level, and the step to the next.
    rest: Array  # The other columns, as they are.
    squares: Array  # Each row's squared norm before it was rounded.
    lost: Array  # (all columns, classes): the weights that give back what rounding took from x.y.

    @classmethod
    def of(cls, matrix: Array, columns: int, weights: Array) -> Self:
        """Pack the first `columns` of a matrix of (rows, all columns).

        `weights` are the classifier's times the last layer's slope, as (rows, classes).
        """
        first = matrix[:, :columns]
        lowest = first.min(axis=0).astype(np.float32)
        step = (first.max(axis=0) - lowest) / HIGHEST
        codes = np.zeros((len(matrix), (columns + 1) // 2), np.uint8)
        for span in pieces(len(matrix), PIECE):
            rounded = np.rint((first[span] - lowest) / np.where(step, step, 1)).astype(np.uint8)
            codes[span] = rounded[:, ::2]
            codes[span, : columns // 2] |= rounded[:, 1::2] << 4
        packed = cls(
            codes=codes,
            levels=np.stack([lowest, step]),
            rest=matrix[:, columns:].copy(),
            squares=np.zeros(len(matrix)),
            lost=np.zeros((matrix.shape[1], weights.shape[1]), np.float32),
        )
        for span in pieces(len(matrix), PIECE):
            packed.squares[span] = squared_norms(matrix[span])
            packed.lost += (matrix[span] - packed[span]).T @ weights[span].astype(np.float32)
        return packed

    def __post_init__(self) -> None:
        columns = self.levels.size // 2
        if not (
            self.levels.shape == (2, columns)
            and self.rest.ndim == 2
            and self.codes.shape == (len(self.rest), (columns + 1) // 2)
            and self.codes.dtype == np.uint8
            and self.squares.shape == (len(self.rest),)
            and (self.squares >= 0).all()
            and self.lost.shape[:-1] == (self.shape[1],)
        ):
            raise ValueError("the parts of its packed features do not fit each other")

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix before it was packed."""
        return len(self), self.levels.shape[1] + self.rest.shape[1]

    def __getitem__(self, rows: slice) -> Array:
        codes = self.codes[rows]
        lowest, step = self.levels
        halves = np.stack([codes & HIGHEST, codes >> 4], axis=2).reshape(len(codes), -1)
        return np.hstack([halves[:, : len(step)] * step + lowest, self.rest[rows]])
