import numpy as np
import pytest

import minicaffe
from minicaffe.errors import MinicaffeError
from minicaffe.layers import fillers
from minicaffe.proto.caffe_pb2 import FillerParameter
from tests.support.compare import assert_matches_reference
from tests.support.nets import assert_close, normal, one_layer

X = normal(4, 2500)


def test_mish_holds_far_from_zero():
    x = np.array([-1e30, -200, -20, -1e-6, 0, 1e-6, 20, 50, 200, 1e30])
    net = one_layer("Mish", "", x)
    expected = x * np.tanh(np.logaddexp(0, x))
    np.testing.assert_allclose(net.forward()["y0"], expected, rtol=1e-5, atol=1e-30)
    assert_close(net.backward(y0=np.ones(10))["x0"], [0, 0, 0, 0.6, 0.6, 0.6, 1, 1, 1, 1])


@pytest.mark.parametrize("in_place", [False, True])
def test_insanity_draws_a_divisor_for_each_value_and_pass(in_place):
    net = one_layer("Insanity", "insanity_param { lb: 3 ub: 5 }", X, in_place=in_place)
    top, seen = net.outputs[0], []
    for _ in range(4):
        divisors = X / net.forward(x0=X)[top]
        assert_close(net.backward(**{top: np.ones_like(X)})["x0"], 1 / divisors)
        assert np.all(divisors[X > 0] == 1)
        assert_close(np.quantile(divisors[X < 0], [0, 0.25, 0.5, 1]), [3, 3.5, 4, 5], 0.02)
        assert not any(np.array_equal(divisors, earlier) for earlier in seen)
        seen.append(divisors)


def test_insanity_with_equal_or_negative_bounds():
    net = one_layer("Insanity", "insanity_param { lb: 4 ub: 4 }", X, phase=minicaffe.TEST)
    assert_close(net.forward()["y0"], np.maximum(X, X / 4))
    assert_matches_reference(
        one_layer("Insanity", "phase: TEST insanity_param { lb: -5 ub: -2 }", X)
    )


@pytest.mark.parametrize("bounds", ["lb: 0", "lb: 11", "ub: inf", "ub: nan", "lb: -10"])
def test_insanity_refuses_bounds_without_a_slope(bounds):
    with pytest.raises(MinicaffeError, match="cannot divide by"):
        one_layer("Insanity", f"insanity_param {{ {bounds} }}", X)


def test_alpha_narrows_msra():
    values = fillers.draw(FillerParameter(type="msra", alpha=2), (400, 100))
    assert values.var() == pytest.approx(2 / 100 / 5, rel=0.03)
