"""What only the net around a layer can tell: Darknet's pooling, and which Warp is meant."""

import numpy as np
import pytest

import minicaffe
from minicaffe.cli import main
from minicaffe.errors import DefinitionError, ShapeError
from tests.support.compare import randomise_params
from tests.support.forks.motion import FLOW
from tests.support.layer_cases import X
from tests.support.nets import (
    assert_close,
    convolution,
    input_layer,
    layer,
    make_net,
    net_on,
    normal,
    one_layer,
)

SAME = "pooling_param { pool: MAX kernel_size: 2 stride: 1 }"
TINY = "".join(
    [
        convolution("x", "a", "num_output: 8 kernel_size: 3 pad: 1"),
        layer("Pooling", "a", "b", "pooling_param { kernel_size: 2 stride: 2 }"),
        layer("Pooling", "b", "c", SAME),
        convolution("c", "d", "num_output: 8 kernel_size: 1"),
        layer("Upsample", "d", "e", "upsample_param { scale: 2 }"),
    ]
)
ROUTE = layer("Concat", "e a", "y")


def same_size_maxima(x):
    padded = np.pad(x, [(0, 0), (0, 0), (0, 1), (0, 1)], constant_values=-np.inf)
    return np.lib.stride_tricks.sliding_window_view(padded, (2, 2), (2, 3)).max((4, 5))


def test_a_concat_that_needs_darknets_pooling_gets_it(log, tmp_path):
    text = input_layer("x", (1, 3, 8, 12)) + TINY + ROUTE + layer("Pooling", "y", "z", SAME)
    net, lean = (randomise_params(make_net(text, **options)) for options in ({}, {"keep": []}))
    assert '"c" (Pooling): keeps its bottom\'s size, as in Darknet' in log.text
    x = normal(1, 3, 8, 12)
    assert_close(lean.forward(x=x)["z"], net.forward(x=x)["z"])
    for bottom, top in ("bc", "yz"):
        assert_close(net.blobs[top].data, same_size_maxima(net.blobs[bottom].data))
    assert minicaffe.export_onnx(net, tmp_path / "net.onnx", verify=True) < 1e-4


def test_the_gradient_of_darknets_pooling():
    x = np.random.default_rng(0).permutation(24).reshape(1, 2, 3, 4)
    net = net_on(layer("Pooling", "x", "p", SAME) + layer("Eltwise", "p x", "p"), x=x)
    assert_close(net.forward()["p"], x + same_size_maxima(x.astype(float)))
    assert minicaffe.check_gradients(net) < 1e-2


def test_a_net_that_caffe_wires_keeps_caffes_sizes(log):
    assert make_net(input_layer("x", (1, 3, 8, 12)) + TINY).blobs["c"].shape == (1, 8, 3, 5)
    assert "Darknet" not in log.text


def test_a_mismatch_that_darknet_has_too_is_reported_with_caffes_sizes():
    with pytest.raises(ShapeError, match=r'"y".*1 x 8 x 6 x 10 and 1 x 8 x 7 x 12'):
        make_net(input_layer("x", (1, 3, 7, 12)) + TINY + ROUTE)


GRID = layer("Grid", "x", "grid")


@pytest.mark.parametrize(
    ("makers", "coordinates"),
    [
        (layer("Eltwise", "flow", "field"), False),
        (GRID + layer("Eltwise", "flow", "field"), False),
        (GRID + layer("Eltwise", "flow grid", "field", "eltwise_param { coeff: [2.5, 1] }"), True),
        (GRID + layer("Eltwise", "grid flow", "sum") + layer("Split", "sum", "field"), True),
        (
            GRID
            + layer("Eltwise", "grid flow", "sum")
            + layer("Eltwise", "sum grid", "field", "eltwise_param { coeff: [1, -1] }"),
            False,
        ),
        (GRID + layer("Crop", "flow grid", "field", "crop_param { axis: 2 }"), False),
    ],
)
def test_a_warp_takes_coordinates_from_a_sum_with_a_grid(makers, coordinates):
    net = net_on(makers + layer("Warp", "x field", "y"), x=X, flow=FLOW)
    found = net.forward()["y"]
    options = f"flow_warp_param {{ coordinates: {coordinates} }}"
    assert_close(found, one_layer("Warp", options, X, net.blobs["field"].data).forward()["y0"], 0)


@pytest.mark.parametrize(
    ("maker", "coordinates"),
    [
        (layer("Power", "grid", "field"), True),
        (layer("Eltwise", "places grid", "field", "eltwise_param { coeff: [1, -1] }"), False),
        (layer("Eltwise", "places grid", "field", "eltwise_param { coeff: [0.5, 0.5] }"), True),
    ],
)
def test_a_warp_that_may_be_either_needs_the_switch(maker, coordinates):
    inputs = {"x": X, "places": np.broadcast_to(np.indices(X.shape[2:])[::-1], FLOW.shape)}
    with pytest.raises(DefinitionError, match=r"PWC-Net.*LiteFlowNet"):
        net_on(GRID + maker + layer("Warp", "x field", "y"), **inputs)
    switch = f"flow_warp_param {{ coordinates: {coordinates} }}"
    net = net_on(GRID + maker + layer("Warp", "x field", "y", switch), **inputs)
    assert_close(net.forward()["y"], X)


@pytest.mark.parametrize(
    "text",
    [
        input_layer("x", (1, 3, 8, 12)) + TINY + ROUTE,
        *(
            'layer { name: "x" type: "Input" top: "x" }' + layer(kind, "x", "y", options)
            for kind, options in [
                ("Pooling", "pooling_param { kernel_size: [1, 2, 2] }"),
                (
                    "NdConvolution",
                    "convolution_param { num_output: 1 kernel_shape { dim: [3, 3, 3] } }",
                ),
            ]
        ),
    ],
)
def test_check_agrees(text, tmp_path):
    (path := tmp_path / "net.prototxt").write_text(text)
    assert not main(["check", str(path)])
