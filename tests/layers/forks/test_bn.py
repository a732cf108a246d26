import numpy as np
import pytest

import minicaffe
from minicaffe import TEST, TRAIN
from minicaffe.errors import DefinitionError
from tests.support.compare import randomise_params
from tests.support.nets import assert_close, net_on, normal, one_layer

X = 2 * normal(3, 2, 2, 5) + 1
MEAN, VARIANCE = X.mean((0, 2, 3), keepdims=True), X.var((0, 2, 3), keepdims=True)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize(
    ("fields", "phase", "statistics"),
    [
        ("", TEST, "batch"),
        ("bn_mode: LEARN", TRAIN, "batch"),
        ("bn_mode: INFERENCE", TEST, "none"),
        ("eps: 1e-5", TRAIN, "batch"),
        ("momentum: 0.5", TEST, "stored"),
        ("frozen: true", TRAIN, "stored"),
    ],
)
def test_values_and_gradients(fields, phase, statistics, in_place):
    net = one_layer("BN", f"bn_param {{ {fields} }}", X, phase=phase, in_place=in_place)
    scale, shift, *stored = (blob.data.copy() for blob in randomise_params(net).params["it"])
    assert scale.shape == (1, 2, 1, 1)
    minicaffe.check_gradients(net, samples=5)
    mean, variance = {"batch": (MEAN, VARIANCE), "none": (0, 1), "stored": stored}[statistics]
    expected = scale * (X - mean) / np.sqrt(variance + 1e-5) + shift
    assert_close(net.blobs[net.outputs[0]].data, expected)


def test_training_updates_the_stored_statistics():
    net = one_layer("BN", "bn_param { momentum: 0.75 }", X)
    for blob in net.params["it"][2:]:
        blob.data[...] = 2
    net.forward()
    assert_close(net.params["it"][2].data, 1.5 + MEAN / 4)
    assert_close(net.params["it"][3].data, 1.5 + VARIANCE / 4)


def test_fused_into_the_layer_before_it():
    layers = """
        layer { name: "sum" type: "Eltwise" bottom: "x" bottom: "x" top: "y" }
        layer { name: "bn" type: "BN" bottom: "y" top: "y" bn_param { eps: 0.5 } }
        layer { name: "relu" type: "ReLU" bottom: "y" top: "y" }"""
    net = net_on(f"{layers}", TEST, x=X)
    for _ in range(2):  # the second pass must notice the new values
        for blob in net.params["bn"]:
            blob.data[...] += 1
        slope, bias, mean, variance = (blob.data for blob in net.params["bn"])
        expected = slope * (2 * X - mean) / np.sqrt(variance + 0.5) + bias
        assert_close(net.forward()["y"], np.maximum(expected, 0))


def test_four_param_blocks_mean_pspnet():
    assert len(one_layer("BN", "param {} " * 4, X).params["it"]) == 4


def test_mixed_dialects_are_refused():
    with pytest.raises(DefinitionError, match="mixes SegNet's"):
        one_layer("BN", "bn_param { bn_mode: LEARN frozen: true }", X)


@pytest.mark.parametrize(("tops", "in_place"), [(2, False), (3, False), (3, True)])
def test_more_tops_get_the_batchs_statistics(tops, in_place):
    net = randomise_params(one_layer("BN", "", X, tops=tops, in_place=in_place, phase=TEST))
    minicaffe.check_gradients(net, samples=8)
    for name, expected in zip(net.top_names["it"][1:], (MEAN, VARIANCE)):
        assert_close(net.blobs[name].data, expected)


def test_inference_has_no_statistics_to_give():
    with pytest.raises(DefinitionError, match="in bn_mode LEARN"):
        one_layer("BN", "bn_param { bn_mode: INFERENCE }", X, tops=3)
