"""Every convolution algorithm against a float64 reference, on seeded odd sizes."""

import itertools

import numpy as np
import pytest

from minicaffe.device import View
from minicaffe.ops import conv
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry


def geometry(images, groups, channels, size, outputs, kernel, stride=1, pad=0, dilation=1):
    size, kernel, stride, pad, dilation = (
        np.broadcast_to(pair, 2) for pair in (size, kernel, stride, pad, dilation)
    )
    out = (size + 2 * pad - dilation * (kernel - 1) - 1) // stride + 1
    sizes = (images, groups, channels, *size, outputs, *out, *kernel, *stride, *pad, *dilation)
    return Geometry(*map(int, sizes))


def random_geometry(seed):
    draw = np.random.default_rng(seed).integers
    kernel, dilation, pad = draw(1, 5, 2), draw(1, 4, 2), draw(0, 4, 2)
    size = np.maximum(dilation * (kernel - 1) + 1 - 2 * pad, 1) + draw(0, 14, 2)
    counts = draw(1, 4), draw(1, 3), draw(2, 21)
    return geometry(*counts, size, draw(1, 40), kernel, draw(1, 5, 2), pad, dilation)


def reference(g, x, w, dy):
    """Return y, dx and dw."""
    x = np.pad(x.astype(float), [(0, 0)] * 3 + [(g.pad_h,) * 2, (g.pad_w,) * 2])
    y, dx, dw = np.zeros(dy.shape), np.zeros(x.shape), np.zeros(w.shape)
    for ky, kx in itertools.product(range(g.kernel_h), range(g.kernel_w)):
        rows = slice(ky * g.dilation_h, None, g.stride_h)
        columns = slice(kx * g.dilation_w, None, g.stride_w)
        seen, seen_grads = (
            array[..., rows, columns][..., : g.out_height, : g.out_width] for array in (x, dx)
        )
        tap = w[..., ky, kx].astype(float)
        y += np.einsum("ngchw,goc->ngohw", seen, tap, optimize=True)
        seen_grads += np.einsum("ngohw,goc->ngchw", dy, tap, optimize=True)
        dw[..., ky, kx] = np.einsum("ngohw,ngchw->goc", dy, seen, optimize=True)
    return y, dx[..., g.pad_h : g.pad_h + g.height, g.pad_w : g.pad_w + g.width], dw


def check(algorithm, g):
    def normal(*shape):
        return random.standard_normal(shape).astype(np.float32)

    def assert_close(view, expected):
        scale = max(np.abs(expected).max(), 1)
        np.testing.assert_allclose(view.read(), expected, rtol=0, atol=2e-5 * scale)

    random = np.random.default_rng(0)
    x = normal(g.images, g.groups, g.channels, g.height, g.width)
    w = normal(g.groups, g.outputs, g.channels, g.kernel_h, g.kernel_w)
    dy = normal(g.images, g.groups, g.outputs, g.out_height, g.out_width)
    scale, shift = normal(2, g.groups, g.outputs, 1, 1)
    y, dx, dw = reference(g, x, w, dy)
    weights, epilogue = View.of(w), Epilogue(View.of(scale), View.of(shift), slope=0.25)

    for _ in range(3):  # weights that come again are packed once and kept
        result = View.of(np.full(y.shape, np.nan))
        algorithm.forward(result, View.of(x), weights, g, epilogue)
        assert_close(result, np.maximum(y * scale + shift, (y * scale + shift) / 4))
    result = View.of(np.full(dx.shape, np.nan))
    algorithm.data_gradient(result, View.of(dy), weights, g)
    assert_close(result, dx)
    result = View.of(w)
    algorithm.weight_gradient(result, View.of(dy), View.of(x), g)
    assert_close(result, w + dw)


SPECIAL = {
    "pointwise": geometry(2, 1, 37, (7, 9), 41, 1),
    "pointwise-long": geometry(1, 1, 5, (13, 23), 3, 1),
    "pointwise-deep": geometry(1, 1, 300, 3, 35, 1),
    "pointwise-strided": geometry(2, 2, 5, (9, 8), 19, 1, stride=2),
    "first-layer": geometry(2, 1, 3, (23, 29), 18, 7, stride=2, pad=3),
    "wide-rows": geometry(1, 1, 2, (3, 131), 5, 3, pad=1),
    "whole-image": geometry(5, 1, 43, (4, 3), 37, (4, 3)),
    "winograd-3": geometry(2, 2, 19, (9, 14), 35, 3, pad=1),
    "winograd-3-deep": geometry(1, 1, 75, 5, 9, 3),
    "winograd-3-wide": geometry(3, 1, 8, (11, 131), 8, 3, pad=(3, 4)),
    "winograd-3-launches": geometry(5, 1, 160, 23, 8, 3, pad=1),
    "winograd-5": geometry(2, 1, 17, (7, 67), 33, 5, pad=2),
    "winograd-5-one-output": geometry(3, 2, 9, 5, 1, 5),
    "far-apart-taps": geometry(1, 1, 2, 3, 3, 3, pad=60, dilation=60),
    "wide-window-down-a-column": geometry(1, 1, 2, (80, 400), 3, (10, 400), stride=10),
    "upsampling": geometry(1, 1, 3, (96, 128), 2, 64, stride=32),
    "word-vectors": geometry(2, 1, 1, (9, 50), 5, (3, 50)),
    "depthwise-upsampling": geometry(2, 3, 1, (21, 37), 1, 16, stride=8, pad=(4, 11)),
    "depthwise": geometry(2, 5, 1, (9, 19), 1, 3, pad=1),
    "depthwise-strided": geometry(2, 3, 1, (10, 21), 1, 3, stride=2, pad=1),
    "depthwise-tall": geometry(1, 2, 1, (37, 18), 1, 3, pad=(0, 2), dilation=(1, 2)),
    "depthwise-tall-strided": geometry(1, 2, 1, (41, 35), 1, 3, stride=2, pad=(3, 0)),
    "depthwise-odd": geometry(1, 3, 1, (11, 17), 1, (2, 7), (2, 3), (0, 4), (3, 2)),
}


@pytest.mark.parametrize("name", SPECIAL)
def test_special_geometries(family, name):
    check(conv, SPECIAL[name])


@pytest.mark.parametrize("seed", range(12))
def test_random_geometries(family, seed):
    check(conv, random_geometry(seed))
