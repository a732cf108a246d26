"""Layers that divide by a sum: Softmax, LRN and BatchNorm."""

import numpy as np

from minicaffe import TEST
from tests.support.reference.table import reference
from tests.support.reference.windows import average_pool


def probabilities(scores, axis):
    grown = np.exp(scores - scores.max(axis, keepdims=True))
    return grown / grown.sum(axis, keepdims=True)


@reference("Softmax")
def softmax(layer, bottoms, params):
    axis = layer.softmax_param.axis
    y = probabilities(bottoms[0], axis)
    return [y], lambda dy: [y * (dy - (dy * y).sum(axis, keepdims=True))]


@reference("LRN")
def lrn(layer, bottoms, params):
    options, (x,) = layer.lrn_param, bottoms
    across, size = options.norm_region == options.ACROSS_CHANNELS, options.local_size
    kernel = np.array([size, 1, 1] if across else [1, size, size])

    def window_mean(array):
        return average_pool(array[:, None], kernel, pad=kernel // 2)[:, 0]

    base = (options.k if across else 1) + options.alpha * window_mean(x**2)
    factor = base**-options.beta

    def backward(dy):
        through_base = window_mean(dy * x * factor / base)
        return [dy * factor - 2 * options.alpha * options.beta * x * through_base]

    return [x * factor], backward


@reference("BatchNorm")
def batch_norm(layer, bottoms, params):
    options, (x,), (means, variances, weight) = layer.batch_norm_param, bottoms, params
    others = (0, *range(2, x.ndim))
    chosen = options.HasField("use_global_stats")
    if options.use_global_stats if chosen else layer.phase == TEST:
        share = 1 / weight[0] if weight[0] else 0
        mean, variance = (s.reshape(-1, *[1] * (x.ndim - 2)) * share for s in (means, variances))
        deviation = np.sqrt(variance + options.eps)
        return [(x - mean) / deviation], lambda dy: [dy / deviation, None, None, None]

    def mean_of(array):
        return array.mean(others, keepdims=True)

    mean, variance, count = mean_of(x), x.var(others, keepdims=True), x.size / means.size
    unbiased = variance * count / max(count - 1, 1)
    for total, latest in zip(params, (mean.ravel(), unbiased.ravel(), 1)):
        total[...] = options.moving_average_fraction * total + latest
    deviation = np.sqrt(variance + options.eps)
    y = (x - mean) / deviation
    return [y], lambda dy: [(dy - mean_of(dy) - y * mean_of(dy * y)) / deviation, None, None, None]
