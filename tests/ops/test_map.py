"""The vector functions that a Map's statement may call."""

import numpy as np

from minicaffe.device import View, current
from minicaffe.ops.map import Map


def mapped(statement, x):
    y = View.zeros(len(x))
    Map(statement)(y=y, x=View.of(np.float32(x)))
    return y.read()


def tanh(x):
    return mapped("y = vtanh(x)", x)


def test_tanh_keeps_its_digits_near_zero(family):
    x = np.float32(np.geomspace(1e-20, 12, 999) * (-1) ** np.arange(999))
    np.testing.assert_allclose(tanh(x), np.tanh(np.float64(x)), rtol=2e-6)


def test_a_saturated_tanh_is_exactly_one_and_so_passes_no_gradient(family):
    assert tanh([-np.inf, -1e30, -20, 20, 1e30, np.inf]).tolist() == [-1, -1, -1, 1, 1, 1]
    assert np.isnan(tanh([np.nan])).all()


def ulps(found, exact):
    return (np.abs(found - exact) / np.spacing(np.abs(np.float32(exact)))).max()


def test_tanh_is_odd_and_right_to_the_last_place_where_it_saturates(family):
    """There its gradient, 1 - y * y, has no other digits."""
    x = np.linspace(2, 9, 9999, dtype=np.float32)
    assert np.array_equal(tanh(-x), -tanh(x))
    assert ulps(tanh(x), np.tanh(np.float64(x))) < 1


def test_exp_is_right_to_all_but_the_last_place(family):
    """GPU kernels have the driver's, which OpenCL lets be off by three."""
    x = np.linspace(-80, 80, 9999, dtype=np.float32)
    assert ulps(mapped("y = vexp(x)", x), np.exp(np.float64(x))) < (
        1.5 if current().cpu_kernels else 3
    )
