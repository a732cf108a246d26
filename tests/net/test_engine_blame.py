"""An error in a planned pass names the layer that caused it."""

import pytest

from minicaffe.errors import DataError, DeviceError, ShapeError
from tests.support.nets import (
    input_layer,
    layer,
    make_net,
)
from tests.support.planned import NETS, RESIDUAL, cost, pair


@pytest.mark.parametrize("name", ["a", "a_BatchNorm", "a_Scale", "c"])
def test_a_misshapen_parameter_in_a_fused_step_names_its_layer(name):
    net, _ = pair()
    cost(net.forward, warm_ups=4)
    net.params[name][0].reshape(5)
    with pytest.raises(ShapeError, match=f'layer "{name}" '):
        net.forward()


@pytest.mark.parametrize(
    ("text", "name", "method"),
    [
        (RESIDUAL, "a", "forward_fused"),
        (RESIDUAL, "a_Scale", "epilogue"),
        (NETS["separable"], "b_BatchNorm", "epilogue"),
        (NETS["separable"], "b", "channelwise"),
        (NETS["separable"], "out", "forward_after"),
    ],
    ids=["producer", "stage", "stage of a prologue", "prologue", "after a prologue"],
)
@pytest.mark.parametrize("family", ["cpu8"], indirect=True)
def test_an_error_in_a_fused_step_names_the_layer_that_caused_it(family, text, name, method):
    def fail(*_):
        raise DeviceError("it broke")

    net, _ = pair(text)
    setattr(net.layer_dict[name], method, fail)
    with pytest.raises(DeviceError, match=f'layer "{name}" .*it broke'):
        net.forward()


def test_a_bad_label_names_its_layer_at_a_size_that_has_returned():
    inputs = input_layer("x", (2, 3)) + input_layer("label", (2,))
    net = make_net(inputs + layer("Accuracy", "x label", "score"))
    for images in (2, 2, 2, 2, 1, 2):
        net.blobs["x"].reshape(images, 3)
        net.blobs["label"].reshape(images)
        net.forward()
    net.blobs["label"].data[...] = 7
    with pytest.raises(DataError, match=r'layer "score" .* label 7'):
        net.forward()
