"""The layers for volumes and optical flow, held against OpenCV 4, PyTorch and torchvision."""

import cv2
import numpy as np
import pytest
import torch
import torchvision
from torch.nn import functional

from tests.support.compare import randomise_params
from tests.support.forks.motion import block, offsets
from tests.support.nets import assert_close, input_layer, layer, normal, one_layer

A, B, FLOW = normal(2, 6, 9, 19), normal(2, 6, 9, 19, seed=1), offsets(2, 2, 9, 19)


def in_opencv(kind, options, *bottoms):
    text = "".join(input_layer(name, x.shape) for name, x in zip("ab", bottoms))
    net = cv2.dnn.readNetFromCaffe(
        np.frombuffer((text + layer(kind, "a b", "y", options)).encode(), np.uint8)
    )
    for name, x in zip("ab", bottoms):
        net.setInput(x, name)
    return net.forward("y")


def assert_like_torch(net, function):
    """Compare the top, and the gradients of the bottoms and parameters."""
    blobs = [*(net.blobs[name] for name in net.inputs), *net.layers[-1].blobs]
    tensors = [torch.tensor(blob.data.copy(), requires_grad=True) for blob in blobs]
    y = function(*tensors)
    assert_close(net.forward()["y0"], y.detach().numpy())
    dy = normal(*y.shape, seed=3)
    y.backward(torch.tensor(dy))
    net.backward(y0=dy)
    for blob, tensor in zip(blobs, tensors):
        assert_close(blob.diff, tensor.grad.numpy())


@pytest.mark.parametrize(
    "options",
    [
        "kernel_size: 1 max_displacement: 4 pad: 4",
        "kernel_size: 1 max_displacement: 6 pad: 6 stride_1: 2 stride_2: 2",
        "kernel_size: 3 max_displacement: 2 pad: 3",
    ],
)
def test_correlation(options):
    case = ("Correlation", block("correlation", options), A[:1], B[:1])
    assert_close(one_layer(*case).forward()["y0"], in_opencv(*case))


def test_flow_warp():
    case = ("FlowWarp", "", A, FLOW)
    assert_close(one_layer(*case).forward()["y0"], in_opencv(*case))


@pytest.mark.parametrize("coordinates", [False, True])
def test_warp(coordinates):
    cells, last = np.indices((9, 19), "f")[::-1].copy(), torch.tensor([18, 8])

    def warp(x, field):
        places = (field if coordinates else field + torch.tensor(cells)).permute(0, 2, 3, 1)
        y = functional.grid_sample(x, 2 * places / last - 1, align_corners=True)
        return y if coordinates else y * ((places >= 0) & (places <= last)).all(3)[:, None]

    options = block("flow_warp", f"coordinates: {coordinates}")
    assert_like_torch(one_layer("Warp", options, A, FLOW + coordinates * cells), warp)


@pytest.mark.parametrize(("stride", "dilation", "groups"), [(1, 1, 1), (2, 2, 2)])
def test_deformable_convolution(stride, dilation, groups):
    """torchvision fades out within a cell of the edge, so taps that land there are moved off."""
    sizes = [(size - 1) // stride + 1 for size in A.shape[2:]]
    moves = offsets(2, 3, 3, 3, 2, *sizes)
    indices = np.indices((3, 3, *sizes))
    places = moves + np.moveaxis(indices[2:] * stride + (indices[:2] - 1) * dilation, 0, 2)
    moves[(places < 0) | (places > np.reshape([8, 18], (2, 1, 1)))] = 100
    options = (
        f"num_output: 4 kernel_size: 3 stride: {stride} pad: {dilation} dilation: {dilation} "
        f"group: {groups} deformable_group: 3"
    )
    bottoms = (A, moves.reshape(2, -1, *sizes))
    net = one_layer("DeformableConvolution", block("deformable_convolution", options), *bottoms)
    assert_like_torch(
        randomise_params(net),
        lambda *tensors: torchvision.ops.deform_conv2d(*tensors, stride, dilation, dilation),
    )


@pytest.mark.parametrize("pool", ["MAX", "AVE"])
@pytest.mark.parametrize(
    "window",
    [
        ([1, 2, 2], [1, 2, 2], [0, 0, 0]),
        ([3, 3, 3], [2, 2, 2], [1, 1, 1]),
        ([2, 3, 4], [2, 1, 3], [1, 0, 2]),
    ],
)
def test_pooling_of_volumes(pool, window):
    options = "pool: {} kernel_size: {} stride: {} pad: {}".format(pool, *window)
    function = functional.max_pool3d if pool == "MAX" else functional.avg_pool3d
    net = one_layer("Pooling", block("pooling", options), normal(2, 3, 7, 8, 19))
    assert_like_torch(net, lambda x: function(x, *window, ceil_mode=True))


@pytest.mark.parametrize(("kind", "mode"), [("LINEAR", "bilinear"), ("CUBIC", "bicubic")])
@pytest.mark.parametrize("size", [(4, 6), (24, 36)])
def test_resample(kind, mode, size):
    x = normal(1, 2, 12, 18)
    net = one_layer("Resample", block("resample", f"type: {kind}"), x, np.zeros((1, 1, *size)))
    expected = functional.interpolate(torch.tensor(x), size, mode=mode, antialias=True)
    assert_close(net.forward()["y0"], expected.numpy())
