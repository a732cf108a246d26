import itertools

import numpy as np
import pytest

from minicaffe.device import View
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm import gemm

SIZES = [(1, 1, 1), (1, 67, 301), (3, 9, 17), (5, 1, 40), (37, 53, 1), (35, 51, 270), (3, 4, 0)]


def inside_larger(values, transposed=False):
    """Return a view with an offset and a pitch, surrounded by NaN."""
    padded = View.of(np.pad(values.T if transposed else values, 1, constant_values=np.nan))
    return padded[1:-1, 1:-1].T if transposed else padded[1:-1, 1:-1]


@pytest.mark.parametrize(("rows", "columns", "depth"), SIZES)
def test_products_in_every_layout(family, rows, columns, depth):
    normal = np.random.default_rng(0).standard_normal
    a, b, old = normal((rows, depth)), normal((depth, columns)), normal((rows, columns))
    shift = normal(columns)
    for turn_a, turn_b in itertools.product((False, True), repeat=2):
        operands = inside_larger(a, turn_a), inside_larger(b, turn_b)
        c = inside_larger(old)
        gemm(c, *operands, accumulate=True)
        np.testing.assert_allclose(c.read(), old + a @ b, atol=1e-4)
        assert np.isnan(c.memory.host(write=False)).sum() == c.memory.count - c.count

        c = View.of(np.full(old.shape, np.nan))
        gemm(c, *operands, epilogue=Epilogue(shift=View.of(shift), slope=0))
        np.testing.assert_allclose(c.read(), np.maximum(a @ b + shift, 0), atol=1e-4)
