import numpy as np

from tests.support.layer_cases import STEPS, Case, X, Z, conv
from tests.support.nets import normal
from tests.support.reference.table import around, reference
from tests.support.reference.weighted import convolution

DEEP = normal(2, 8, 4, 6)

CASES = [
    Case("ReLU6", "", [9 * X]),
    Case("Mish", "", [4 * X]),
    Case("Insanity", "phase: TEST insanity_param { lb: 3 ub: 5 }", [X]),
    Case("Insanity", "insanity_param { lb: 4 ub: 4 }", [X]),
    Case("Permute", "permute_param { order: 0 order: 2 order: 3 order: 1 }", [X]),
    Case("Transpose", "transpose_param { dim: [3, 2, 0, 1] }", [X]),
    Case("Reverse", "", [STEPS]),
    Case("Flip", "", [X]),
    Case("Flip", "flip_param { flip_height: true }", [X]),
    Case("Reorg", "reorg_param { stride: 2 }", [DEEP]),
    Case("Reorg", "reorg_param { stride: 2 reverse: true }", [DEEP]),
    Case("Tiling", "tiling_param { tile_dim: 2 }", [DEEP]),
    Case("ShuffleChannel", "shuffle_channel_param { group: 2 }", [X]),
    Case("CropCenter", "crop_center_param { crop_size: [0, 0, 1, 2] }", [X]),
    Case("Axpy", "", [normal(2, 4, 1, 1), X, Z]),
    Case("ConvolutionDepthwise", conv("num_output: 4 kernel_size: 3"), [X]),
    Case("DepthwiseConvolution", conv("num_output: 4 group: 4 kernel_size: 3"), [X]),
    Case("BN", "", [X]),
    Case("BN", "bn_param { bn_mode: INFERENCE }", [X]),
]


@reference("ReLU6")
def relu6(layer, bottoms, params):
    (x,) = bottoms
    rate = np.where(x > 0, 1, layer.relu6_param.negative_slope)
    return [np.minimum(rate * x, 6)], lambda dy: [dy * rate * (rate * x < 6)]


@reference("Mish")
def mish(layer, bottoms, params):
    (x,) = bottoms
    soft = np.logaddexp(0, x)
    gate = np.tanh(soft)
    return [x * gate], lambda dy: [dy * (gate + x * (1 - gate**2) * np.exp(x - soft))]


@reference("Insanity")
def insanity(layer, bottoms, params):
    """In TEST, or with nothing left to chance."""
    (x,), low, high = bottoms, layer.insanity_param.lb, layer.insanity_param.ub
    mean = low if low == high else (high - low) / (np.log(abs(high)) - np.log(abs(low)))
    divisor = np.where(x > 0, 1, mean)
    return [x / divisor], lambda dy: [dy / divisor]


def moves(kind):
    """Make a reference of a function that only moves an array's values, by moving their numbers."""

    def add(move):
        @reference(kind)
        def moved(layer, bottoms, params):
            (x,) = bottoms
            sources = move(layer, np.arange(x.size).reshape(x.shape))

            def backward(dy):
                return [np.bincount(sources.ravel(), dy.ravel(), x.size).reshape(x.shape)]

            return [x.ravel()[sources]], backward

    return add


@moves("Permute")
def permute(layer, x):
    order = layer.permute_param.order
    return np.moveaxis(x, order, range(len(order)))


@moves("Transpose")
def transpose(layer, x):
    return x.transpose(layer.transpose_param.dim)


@moves("Reverse")
def reverse(layer, x):
    return np.flip(x, layer.reverse_param.axis)


@moves("Flip")
def flip(layer, x):
    x = x[:, :, ::-1] if layer.flip_param.flip_height else x
    return x[:, :, :, ::-1] if layer.flip_param.flip_width else x


@moves("Reorg")
def reorg(layer, x):
    s, (n, c, h, w) = layer.reorg_param.stride, x.shape
    if layer.reorg_param.reverse:
        k, row, column = np.indices((c // s**2, h * s, w * s))
        return x[:, (row % s * s + column % s) * (c // s**2) + k, row // s, column // s]
    images = [image.reshape(c // s**2, h, s, w, s).transpose(2, 4, 0, 1, 3) for image in x]
    return np.reshape(images, (n, c * s**2, h // s, w // s))


@moves("Tiling")
def tiling(layer, x):
    t, (_, c, h, w) = layer.tiling_param.tile_dim, x.shape
    k, row, column = np.indices((c // t**2, h * t, w * t))
    return x[:, k * t**2 + row % t * t + column % t, row // t, column // t]


@moves("ShuffleChannel")
def shuffle_channel(layer, x):
    groups, k = layer.shuffle_channel_param.group, np.arange(x.shape[1])
    return x[:, k % groups * (len(k) // groups) + k // groups]


@moves("CropCenter")
def crop_center(layer, x):
    return x[tuple(slice(margin, -margin or None) for margin in layer.crop_center_param.crop_size)]


@reference("Axpy")
def axpy(layer, bottoms, params):
    a, x, y = bottoms
    return [a * x + y], lambda dy: [(dy * x).sum((2, 3), keepdims=True), a * dy, dy]


@reference("ConvolutionDepthwise")
@reference("DepthwiseConvolution")
def depthwise(layer, bottoms, params):
    grouped = type(layer)()
    grouped.CopyFrom(layer)
    grouped.convolution_param.group = bottoms[0].shape[1]
    return convolution(grouped, bottoms, params)


def batch_norm(x, scale, shift, epsilon, stored=None):
    """Return y, the statistics that were used, and the way from dy to dx, dscale and dshift."""

    def mean(array):
        return around(array, 1).mean((0, 2)).reshape(scale.shape)

    centre, variance = stored or (mean(x), mean((x - mean(x)) ** 2))
    inverse, count = 1 / np.sqrt(variance + epsilon), x.size // scale.size
    unit = (x - centre) * inverse

    def backward(dy):
        through = dy if stored else dy - mean(dy) - unit * mean(dy * unit)
        return [scale * inverse * through, count * mean(dy * unit), count * mean(dy)]

    return scale * unit + shift, (centre, variance), backward


@reference("BN")
def bn(layer, bottoms, params):
    """SegNet's, with one top."""
    learns = layer.bn_param.bn_mode == layer.bn_param.LEARN
    y, _, backward = batch_norm(*bottoms, *params, 1e-9, None if learns else (0, 1))
    return [y], backward
