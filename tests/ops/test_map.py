"""The vector functions that a Map's statement may call."""

import numpy as np

from minicaffe.device import View
from minicaffe.ops.map import Map


def tanh(x):
    y = View.zeros(len(x))
    Map("y = vtanh(x)")(y=y, x=View.of(np.float32(x)))
    return y.read()


def test_tanh_keeps_its_digits_near_zero(family):
    x = np.float32(np.geomspace(1e-20, 12, 999) * (-1) ** np.arange(999))
    np.testing.assert_allclose(tanh(x), np.tanh(np.float64(x)), rtol=2e-6)


def test_a_saturated_tanh_is_exactly_one_and_so_passes_no_gradient(family):
    assert tanh([-np.inf, -1e30, -20, 20, 1e30, np.inf]).tolist() == [-1, -1, -1, 1, 1, 1]
    assert np.isnan(tanh([np.nan])).all()
