"""Products with a matrix that is laid out in panels, against NumPy's in double precision."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from stretchnet.backends.cpu.panels import Panels


@pytest.mark.parametrize("share", [0, 0.1, 0.6, 1])
@pytest.mark.parametrize("shape", [(1, 1, 1), (7, 3, 64), (6, 65, 63), (13, 200, 130), (0, 5, 70)])
def test_sparse_and_dense_rows_give_the_product_either_way_round(rng, shape, share):
    count, depth, width = shape
    matrix = rng.standard_normal((depth, width), np.float32)
    panels = Panels(matrix)
    for ours, plain in (panels, matrix), (panels.T, matrix.T), (panels, matrix):
        size = count, len(plain)
        rows = np.asfortranarray(rng.standard_normal(size, np.float32) * (rng.random(size) < share))
        assert_allclose(rows @ ours, rows @ plain.astype(float), atol=5e-5)


def test_rows_of_another_length_are_refused():
    with pytest.raises(ValueError, match="do not fit a matrix of 3 rows"):
        np.ones((2, 4), np.float32) @ Panels(np.ones((3, 4), np.float32))
