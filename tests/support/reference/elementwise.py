"""Layers whose every output depends on the inputs at its own place."""

import math

import numpy as np

from tests.support.reference.table import reference


def _curve(y, slope):
    return [y], lambda dy: [dy * slope]


@reference("ReLU")
def relu(layer, bottoms, params):
    (x,) = bottoms
    slope = np.where(x > 0, 1, layer.relu_param.negative_slope)
    return _curve(slope * x, slope)


@reference("PReLU")
def prelu(layer, bottoms, params):
    (x,), (slopes,) = bottoms, params
    spread, gather = _broadcast(slopes, x, 1)
    slope = np.where(x > 0, 1, spread)
    return [slope * x], lambda dy: [dy * slope, gather(dy * np.minimum(x, 0))]


@reference("ELU")
def elu(layer, bottoms, params):
    (x,), alpha = bottoms, layer.elu_param.alpha
    grown = alpha * np.exp(np.minimum(x, 0))
    return _curve(np.where(x > 0, x, grown - alpha), np.where(x > 0, 1, grown))


@reference("Sigmoid")
def sigmoid(layer, bottoms, params):
    y = (1 + np.tanh(bottoms[0] / 2)) / 2
    return _curve(y, y * (1 - y))


@reference("TanH")
def tanh(layer, bottoms, params):
    y = np.tanh(bottoms[0])
    return _curve(y, 1 - y**2)


@reference("Power")
def power(layer, bottoms, params):
    options = layer.power_param
    base, factor = options.shift + options.scale * bottoms[0], options.power * options.scale
    return _curve(base**options.power, factor * base ** (options.power - 1) if factor else 0)


@reference("Dropout")
def dropout(layer, bottoms, params):
    """The TEST phase alone: a random mask has no reference."""
    options = layer.dropout_param
    factor = 1 if options.scale_train else 1 - options.dropout_ratio
    return _curve(factor * bottoms[0], factor)


@reference("Eltwise")
def eltwise(layer, bottoms, params):
    options, indices = layer.eltwise_param, range(len(bottoms))
    if options.operation == options.PROD:
        y = math.prod(bottoms)
        slopes = [math.prod(bottoms[:i] + bottoms[i + 1 :]) for i in indices]
    elif options.operation == options.MAX:
        y = np.max(bottoms, 0)
        order = np.array([1, 0, *indices[2:]])  # in which equal values win
        winner = order[np.argmax([bottoms[i] for i in order], 0)]
        slopes = [winner == i for i in indices]
    else:
        slopes = list(options.coeff) or [1] * len(bottoms)
        y = sum(slope * x for slope, x in zip(slopes, bottoms))
    return [y], lambda dy: [dy * slope for slope in slopes]


@reference("Scale")
def scale(layer, bottoms, params):
    x, factors, *biases = bottoms + params
    spread, gather = _broadcast(factors, x, layer.scale_param.axis)
    y = x * spread + sum(bias.reshape(spread.shape) for bias in biases)
    return [y], lambda dy: [dy * spread, gather(dy * x), *(gather(dy) for _ in biases)]


@reference("Bias")
def bias(layer, bottoms, params):
    x, terms = bottoms + params
    spread, gather = _broadcast(terms, x, layer.bias_param.axis)
    return [x + spread], lambda dy: [dy, gather(dy)]


def _broadcast(operand, x, axis):
    """Line `operand` up with x from `axis` on. Also return what sums x's shape down to its own."""
    before = axis % x.ndim if operand.ndim else 0
    others = (*range(before), *range(before + operand.ndim, x.ndim))
    return np.expand_dims(operand, others), lambda array: array.sum(others)
