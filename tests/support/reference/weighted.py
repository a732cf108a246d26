"""Layers that sum over many inputs: convolutions, InnerProduct, Pooling and Reduction."""

import numpy as np

from tests.support.reference import windows
from tests.support.reference.table import around, reference


def _window(options):
    def sizes(name, default):
        if name != "dilation" and (options.HasField(f"{name}_h") or options.HasField(f"{name}_w")):
            return [getattr(options, f"{name}_{axis}") for axis in "hw"]
        given = list(getattr(options, name)) or [default]
        return given[0] if len(given) == 1 else given

    defaults = {"stride": 1, "pad": 0, "dilation": 1}
    return {name: sizes(name, value) for name, value in defaults.items()} | {
        "groups": options.group
    }


def _sliding(layer, bottoms, params, forward, gradients):
    """Apply `forward` to each bottom, with the axes before `axis` as the batch, and add a bias."""
    axis = layer.convolution_param.axis % bottoms[0].ndim
    xs = [x.reshape(-1, *x.shape[axis:]) for x in bottoms]
    ys = [forward(x) for x in xs]
    for y in ys if len(params) == 2 else ():
        y += params[1].reshape(-1, *[1] * (y.ndim - 2))

    def backward(*dys):
        dys = [dy.reshape(ys[0].shape) for dy in dys]
        dxs, dws = zip(*map(gradients, dys, xs))
        bias = sum(around(dy, 1).sum((0, 2)) for dy in dys)
        return [*(dx.reshape(bottoms[0].shape) for dx in dxs), sum(dws), bias][: len(xs + params)]

    return [y.reshape(*bottoms[0].shape[:axis], *y.shape[1:]) for y in ys], backward


@reference("Convolution")
def convolution(layer, bottoms, params):
    weights, window = params[0], _window(layer.convolution_param)

    def gradients(dy, x):
        return (
            windows.convolution_data_gradient(dy, weights, x.shape, **window),
            windows.convolution_weight_gradient(dy, x, weights.shape, **window),
        )

    return _sliding(
        layer, bottoms, params, lambda x: windows.convolution(x, weights, **window), gradients
    )


@reference("Deconvolution")
def deconvolution(layer, bottoms, params):
    weights, window = params[0], _window(layer.convolution_param)

    def forward(x):
        stride, pad, dilation = (np.array(window[name]) for name in ("stride", "pad", "dilation"))
        sizes, kernel = np.array(x.shape[2:], int), np.array(weights.shape[2:], int)
        sizes = stride * (sizes - 1) + dilation * (kernel - 1) + 1 - 2 * pad
        shape = (len(x), layer.convolution_param.num_output, *sizes)
        return windows.convolution_data_gradient(x, weights, shape, **window)

    def gradients(dy, x):
        return (
            windows.convolution(dy, weights, **window),
            windows.convolution_weight_gradient(x, dy, weights.shape, **window),
        )

    return _sliding(layer, bottoms, params, forward, gradients)


@reference("InnerProduct")
def inner_product(layer, bottoms, params):
    options, (x,) = layer.inner_product_param, bottoms
    rows = around(x, options.axis, x.ndim)[:, :, 0]
    weights = params[0] if options.transpose else params[0].T
    y = rows @ weights + sum(params[1:])

    def backward(dy):
        dy = dy.reshape(y.shape)
        dw = rows.T @ dy if options.transpose else dy.T @ rows
        return [(dy @ weights.T).reshape(x.shape), dw, dy.sum(0)][: 1 + len(params)]

    return [y.reshape(*x.shape[: options.axis], options.num_output)], backward


@reference("Pooling")
def pooling(layer, bottoms, params):
    options, (x,) = layer.pooling_param, bottoms

    def pair(both, prefix):
        names = [f"{prefix}_h", f"{prefix}_w"] if options.HasField(f"{prefix}_h") else [both] * 2
        return [getattr(options, name) for name in names]

    kernel = x.shape[2:] if options.global_pooling else pair("kernel_size", "kernel")
    window = (kernel, pair("stride", "stride"), pair("pad", "pad"))
    round_up = options.ceil_mode and options.round_mode == options.CEIL
    if options.pool == options.AVE:
        y = windows.average_pool(x, *window, round_up)
        return [y], lambda dy: [windows.average_pool_gradient(dy, x.shape, *window)]
    y, winners = windows.max_pool(x, *window, round_up)
    tops = [y, winners.astype(float)][: len(layer.top)]
    return tops, lambda dy, *_: [windows.max_pool_gradient(dy, winners, x.shape)]


@reference("Reduction")
def reduction(layer, bottoms, params):
    options, (x,) = layer.reduction_param, bottoms
    axes = tuple(range(options.axis % x.ndim, x.ndim))
    share = 1 / np.prod(x.shape[axes[0] :])
    terms, slopes = {
        options.SUM: (x, np.ones_like(x)),
        options.MEAN: (x * share, np.full_like(x, share)),
        options.ASUM: (np.abs(x), np.sign(x)),
        options.SUMSQ: (x**2, 2 * x),
    }[options.operation]
    return (
        [options.coeff * terms.sum(axes)],
        lambda dy: [options.coeff * slopes * np.expand_dims(dy, axes)],
    )
