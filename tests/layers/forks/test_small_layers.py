"""Axpy, ReLU6, Normalize, SmoothL1Loss, the depthwise names, and forks' fields of other layers."""

import numpy as np
import pytest

import minicaffe
from tests.support.nets import assert_close, normal, one_layer

X = normal(2, 3, 4, 5)


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 1, 1)])
def test_axpy(shape):
    a, y = normal(*shape), normal(*X.shape, seed=1)
    net = one_layer("Axpy", "", a, X, y)
    assert_close(net.forward()["y0"], a.reshape(2, 3, 1, 1) * X + y)
    minicaffe.check_gradients(net, samples=5)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("slope", [0, 0.25, -2])
def test_relu6(slope, in_place):
    x = np.array([-9, -1, 0.5, 5.5, 6.5, 30])
    net = one_layer("ReLU6", f"relu6_param {{ negative_slope: {slope} }}", x, in_place=in_place)
    minicaffe.check_gradients(net)
    assert_close(net.blobs[net.outputs[0]].data, np.minimum(np.where(x > 0, x, slope * x), 6))


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("across", [False, True])
def test_normalize(across, shared):
    options = f"norm_param {{ across_spatial: {across} channel_shared: {shared} eps: 0.5 }}"
    net = one_layer("Normalize", options, X, in_place=across == shared)
    scale = net.params["it"][0].data
    assert scale.shape == (() if shared else (3,))
    assert (scale == 1).all()
    scale[...] = normal(*scale.shape)
    minicaffe.check_gradients(net, samples=5)
    norms = np.sqrt((X**2).sum((1, 2, 3) if across else 1, keepdims=True) + 0.5)
    assert_close(net.blobs[net.outputs[0]].data, X / norms * scale.reshape(-1, 1, 1))


@pytest.mark.parametrize("count", [2, 3, 4])
def test_smooth_l1_loss(count):
    arrays = [normal(3, 8, seed=seed) for seed in range(count)]
    a, b, inner, outer = [*arrays, 1, 1][:4]
    gap = np.abs(inner * (a - b))
    costs = np.where(gap < 1 / 4, 2 * gap**2, gap - 1 / 8)
    net = one_layer("SmoothL1Loss", "smooth_l1_loss_param { sigma: 2 }", *arrays)
    assert_close(net.forward()["y0"], (outer * costs).sum() / 3)
    minicaffe.check_gradients(net, samples=8)


@pytest.mark.parametrize("kind", ["ConvolutionDepthwise", "DepthwiseConvolution"])
def test_depthwise_needs_no_group(kind):
    net = one_layer(kind, "convolution_param { num_output: 3 kernel_size: 3 }", X)
    weights = net.params["it"][0].data
    weights[...] = normal(3, 1, 3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(X, (3, 3), (2, 3))
    assert_close(net.forward()["y0"], np.einsum("ncyxij,cij->ncyx", windows, weights[:, 0]))


@pytest.mark.parametrize(("ceil_mode", "width"), [("true", 3), ("false", 2)])
def test_ceil_mode(ceil_mode, width):
    options = f"pooling_param {{ kernel_size: 2 stride: 2 ceil_mode: {ceil_mode} }}"
    assert one_layer("Pooling", options, X).blobs["y0"].shape == (2, 3, 2, width)


@pytest.mark.parametrize(
    ("field", "phase", "values"),
    [
        ("scale_train: false", minicaffe.TRAIN, {0, 1}),
        ("scale_train: false", minicaffe.TEST, {0.25}),
        ("sample_weights_test: true", minicaffe.TEST, {0, 4}),
    ],
)
def test_dropout_fields(field, phase, values):
    options = f"dropout_param {{ dropout_ratio: 0.75 {field} }}"
    net = one_layer("Dropout", options, np.ones(200), phase=phase)
    assert set(net.forward()["y0"].tolist()) == values
    minicaffe.check_gradients(net, samples=8)
