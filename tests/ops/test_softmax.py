import numpy as np
import pytest

from minicaffe.device import View
from minicaffe.ops.softmax import softmax
from tests.support.nets import assert_close, normal


@pytest.mark.parametrize("shape", [(3, 2, 1), (3, 21, 1), (2, 5, 19)])
@pytest.mark.parametrize("shift", [-1000, 1000])
def test_scores_far_from_zero_give_the_same_shares(family, shape, shift):
    x, y = normal(*shape) + np.float32(shift), View.zeros(*shape)
    softmax(y, View.of(x))
    powers = np.exp(x.astype(np.float64) - shift)
    assert_close(y.read(), powers / powers.sum(axis=1, keepdims=True))
