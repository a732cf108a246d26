"""Converters of the layers that read text."""

import math

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, Operand, Site, converts
from minicaffe.convert.onnx.linear import unrolled
from minicaffe.layers.forks.text.dense_unit import EPSILON


@converts("ContinuationIndicator")
def continuation_indicator(site: Site) -> list[Operand]:
    markers = np.ones(site.top[0].shape)
    markers[0] = 0
    return [markers]


@converts("Lstm")
def lstm(site: Site) -> list[Operand]:
    if len(site.bottom) == 2:
        w, u, b = site.weights
        return unrolled(site, site.reshape(site.bottom[1], site.x.size(0), -1), w, b, u)
    # ONNX has the output gate before the forget gate, and a second bias.
    w, u, b = (np.concatenate(np.take(np.split(a, 4), [0, 2, 1, 3], 0)) for a in site.weights)
    x, biases = site.reshape(site.x, 0, 0, math.prod(site.x.sizes(2))), np.append(b, 0 * b)
    y = site.op("LSTM", x, w[None], u[None], biases[None], hidden_size=site.layer.units)
    return [site.op("Squeeze", y, [1])]


@converts("CTCGreedyDecoder")
def ctc_greedy_decoder(site: Site) -> list[Operand]:
    site.require(len(site.bottom) == 1, "with labels, which it only scores")
    best = site.op("ArgMax", site.reshape(site.x, 0, 0, 0), axis=2, keepdims=0)
    paths = site.op("Transpose", site.op("Cast", best, to=FLOAT))
    dropped = site.op("Equal", paths, float(site.layer.blank))
    if site.layer.merges:
        before = site.slice(site.op("Pad", paths, [0, 1, 0, 0], -1.0), 1, 0, -1)
        dropped = site.op("Or", dropped, site.op("Equal", paths, before))
    # Sorting moves what is dropped to the end.
    keys = site.op("Where", dropped, math.inf, site.positions(paths, 1))
    _, order = site.ops(2, "TopK", keys, site.slice(site.op("Shape", paths), 0, 1), largest=0)
    texts = site.op("GatherElements", site.op("Where", dropped, -1.0, paths), order, axis=1)
    return [site.op("Unsqueeze", texts, [2, 3])]


@converts("DenseBlock")
def dense_block(site: Site) -> list[Operand]:
    site.require(not site.layer.training, "while it uses the batch's statistics, as in TRAIN")
    counter = site.weights[-1].item() or 1
    features: Operand = site.x
    for units in site.layer.transitions:
        x = features
        for unit in units:
            scale, bias, mean, variance = (view.read().ravel() for view in unit.params[1:])
            norm = (scale, bias, mean / counter, variance / counter)
            x = site.op("Relu", site.op("BatchNormalization", x, *norm, epsilon=EPSILON))
            filters = unit.filters.read()[:, :, ::-1, ::-1]
            x = site.op("Conv", x, filters, pads=[filters.shape[2] // 2] * 4)
        features = site.op("Concat", features, x, axis=1)
    return [features]
