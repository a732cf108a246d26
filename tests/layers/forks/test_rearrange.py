import numpy as np
import pytest

import minicaffe
from minicaffe.errors import MinicaffeError
from tests.support.nets import assert_close, normal, one_layer

X = normal(2, 6, 3, 5)


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        ("Permute", "permute_param { order: [0, 2, 3, 1] }", X.transpose(0, 2, 3, 1)),
        ("Permute", "permute_param { order: 3 }", X.transpose(3, 0, 1, 2)),
        ("Permute", "", X),
        ("ShuffleChannel", "shuffle_channel_param { group: 2 }", X[:, [0, 3, 1, 4, 2, 5]]),
        ("CropCenter", "crop_center_param { crop_size: [0, 2, 0, 1] }", X[:, 2:4, :, 1:4]),
    ],
)
def test_values_and_gradients(kind, options, expected):
    net = one_layer(kind, options, X)
    assert_close(net.forward()["y0"], expected, 0)
    net.blobs["x0"].diff[...] = 7
    assert_close(net.backward(y0=expected)["x0"], X * np.isin(X, expected), 0)
    minicaffe.check_gradients(net, samples=4)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("Permute", "permute_param { order: [1, 1] }", "twice"),
        ("Permute", "permute_param { order: 4 }", "an axis 4"),
        ("ShuffleChannel", "shuffle_channel_param { group: 4 }", "4 groups"),
        ("CropCenter", "crop_center_param { crop_size: [0, 3, 0, 0] }", "something left"),
    ],
)
def test_refusals(kind, options, message):
    with pytest.raises(MinicaffeError, match=message):
        one_layer(kind, options, X)
