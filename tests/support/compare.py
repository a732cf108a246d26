"""Holds a net of one layer against its float64 reference."""

import numpy as np

from tests.support.nets import assert_close, normal
from tests.support.reference import REFERENCES


def randomise_params(net):
    """Give every parameter values, positive where they are statistics."""
    for number, layer in enumerate(net.layers):
        for index, blob in enumerate(layer.blobs):
            values = normal(*blob.shape, seed=100 + 10 * number + index)
            blob.data[...] = np.abs(values) + 0.5 if index in layer.statistics else values
    return net


def assert_matches_reference(net):
    """Compare the values and gradients of the last layer of a net from `one_layer`.

    Backward runs twice: it must overwrite the bottoms' gradients and add to the parameters'.
    """
    layer = net.layers[-1]
    bottoms = [net.blobs[name] for name in net.bottom_names[layer.name]]
    tops = [net.blobs[name] for name in net.top_names[layer.name]]
    inputs, params = ([blob.data.astype(float) for blob in b] for b in (bottoms, layer.blobs))
    expected, backward = REFERENCES[layer.type](layer.param, inputs, params)

    net.forward()
    for blob, values in zip([*tops, *layer.blobs], expected + params, strict=True):
        assert_close(blob.data, values)

    if backward is None:
        return
    top_gradients = [normal(*top.shape, seed=7 + index) for index, top in enumerate(tops)]
    gradients = backward(*(gradient.astype(float) for gradient in top_gradients))
    net.clear_param_diffs()
    for passes in (1, 2):
        for blob, gradient in zip([*bottoms, *tops], [7] * len(bottoms) + top_gradients):
            blob.diff[...] = gradient
        net.backward()
        for blob, gradient in zip([*bottoms, *layer.blobs], gradients, strict=True):
            untouched, times = (7, 1) if blob in bottoms else (0, passes)
            expected = np.full(blob.shape, untouched) if gradient is None else times * gradient
            assert_close(blob.diff, expected)
