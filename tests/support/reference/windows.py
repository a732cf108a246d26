"""Sliding windows on arrays of images x channels x any number of axes.

A kernel, stride, pad or dilation is one number, or one for each of those axes. Weights are
outputs x channels per group x the kernel's sizes.
"""

import numpy as np


def convolution(x, weights, stride=1, pad=0, dilation=1, groups=1):
    kernel = np.array(weights.shape[2:], int)
    reach = np.multiply(dilation, kernel - 1) + 1
    out_sizes = (np.array(x.shape[2:], int) + np.multiply(2, pad) - reach) // stride + 1
    y = np.zeros((len(x), len(weights), *out_sizes))
    filters, inputs, outputs = _filters(weights, groups), _grouped(x, groups), _grouped(y, groups)
    for tap, read, written in _taps(x.shape, y.shape, kernel, stride, pad, dilation):
        outputs[written] += np.einsum("goc,ngc...->ngo...", filters[tap], inputs[read])
    return y


def convolution_data_gradient(dy, weights, x_shape, stride=1, pad=0, dilation=1, groups=1):
    dx = np.zeros(x_shape)
    filters, inputs, outputs = _filters(weights, groups), _grouped(dx, groups), _grouped(dy, groups)
    for tap, read, written in _taps(x_shape, dy.shape, weights.shape[2:], stride, pad, dilation):
        inputs[read] += np.einsum("goc,ngo...->ngc...", filters[tap], outputs[written])
    return dx


def convolution_weight_gradient(dy, x, weights_shape, stride=1, pad=0, dilation=1, groups=1):
    dw = np.zeros(weights_shape)
    filters, inputs, outputs = _filters(dw, groups), _grouped(x, groups), _grouped(dy, groups)
    for tap, read, written in _taps(x.shape, dy.shape, weights_shape[2:], stride, pad, dilation):
        filters[tap] = np.einsum("ngop,ngcp->goc", _flat(outputs[written]), _flat(inputs[read]))
    return dw


def max_pool(x, kernel, stride=1, pad=0, round_up=True):
    """Return the maxima, and the place of each within its plane. Of equal values the first wins."""
    y = np.full(_pooled_shape(x.shape, kernel, stride, pad, round_up), -np.finfo("f").max, float)
    winners, places = np.full(y.shape, -1), np.arange(np.prod(x.shape[2:])).reshape(x.shape[2:])
    for _, read, written in _taps(x.shape, y.shape, kernel, stride, pad):
        better = x[read] > y[written]
        y[written] = np.where(better, x[read], y[written])
        winners[written] = np.where(better, places[read], winners[written])
    return y, winners


def max_pool_gradient(dy, winners, x_shape):
    dx = np.zeros(x_shape)
    for place in np.argwhere(winners >= 0):
        dx[place[0], place[1]].flat[winners[tuple(place)]] += dy[tuple(place)]
    return dx


def average_pool(x, kernel, stride=1, pad=0, round_up=True):
    y = np.zeros(_pooled_shape(x.shape, kernel, stride, pad, round_up))
    for _, read, written in _taps(x.shape, y.shape, kernel, stride, pad):
        y[written] += x[read]
    return y / _window_sizes(x.shape, y.shape, kernel, stride, pad)


def average_pool_gradient(dy, x_shape, kernel, stride=1, pad=0):
    dx, shares = np.zeros(x_shape), dy / _window_sizes(x_shape, dy.shape, kernel, stride, pad)
    for _, read, written in _taps(x_shape, dy.shape, kernel, stride, pad):
        dx[read] += shares[written]
    return dx


def _taps(x_shape, y_shape, kernel, stride, pad, dilation=1):
    """For each place in the kernel, yield its index, the inputs it reads and their outputs."""
    kernel, *steps = (np.broadcast_to(v, len(x_shape) - 2) for v in (kernel, stride, pad, dilation))
    for tap in np.ndindex(*kernel):
        read, written = [], []
        for size, count, k, s, p, d in zip(x_shape[2:], y_shape[2:], tap, *steps):
            places = np.arange(count) * s - p + k * d
            inside = (places >= 0) & (places < size)
            read.append(places[inside])
            written.append(np.flatnonzero(inside))
        yield (..., *tap), (..., *np.ix_(*read)), (..., *np.ix_(*written))


def _grouped(array, groups):
    shape = (len(array), groups, array.shape[1] // groups, *array.shape[2:])
    return np.asarray(array, float).reshape(shape)


def _filters(weights, groups):
    return np.asarray(weights, float).reshape(groups, len(weights) // groups, *weights.shape[1:])


def _flat(grouped):
    return grouped.reshape(*grouped.shape[:3], np.prod(grouped.shape[3:], dtype=int))


def _pooled_shape(x_shape, kernel, stride, pad, round_up):
    sizes = np.array(x_shape[2:])
    steps = (sizes + np.multiply(2, pad) - kernel) / stride
    counts = (np.ceil if round_up else np.floor)(steps).astype(int) + 1
    if np.any(pad):  # then no window starts beyond the image
        counts -= (counts - 1) * stride >= sizes + pad
    return (*x_shape[:2], *counts)


def _window_sizes(x_shape, y_shape, kernel, stride, pad):
    """A window's size counts the padding, but not what hangs over beyond that."""
    sizes = np.zeros(y_shape[2:])
    padded = (*x_shape[:2], *np.add(x_shape[2:], np.multiply(2, pad)))
    for _, _, written in _taps(padded, y_shape, kernel, stride, 0):
        sizes[written] += 1
    return np.maximum(sizes, 1)
