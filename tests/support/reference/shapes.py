"""Layers that move values and compute nothing."""

import numpy as np

from tests.support.reference.table import reference


@reference("Concat")
def concat(layer, bottoms, params):
    options = layer.concat_param
    axis = options.concat_dim if options.HasField("concat_dim") else options.axis
    points = np.cumsum([x.shape[axis] for x in bottoms])[:-1]
    return [np.concatenate(bottoms, axis)], lambda dy: np.split(dy, points, axis)


@reference("Slice")
def slice_(layer, bottoms, params):
    options = layer.slice_param
    axis = options.slice_dim if options.HasField("slice_dim") else options.axis
    parts = np.split(bottoms[0], list(options.slice_point) or len(layer.top), axis)
    return parts, lambda *dys: [np.concatenate(dys, axis)]


@reference("Crop")
def crop(layer, bottoms, params):
    options, (x, model) = layer.crop_param, bottoms
    axis = options.axis % x.ndim
    offsets = np.broadcast_to(list(options.offset) or 0, x.ndim - axis)
    window = (..., *(slice(at, at + size) for at, size in zip(offsets, model.shape[axis:])))

    def backward(dy):
        dx = np.zeros_like(x)
        dx[window] = dy
        return [dx, np.zeros_like(model)]

    return [x[window]], backward


@reference("Flatten")
def flatten(layer, bottoms, params):
    options, (x,) = layer.flatten_param, bottoms
    y = x.reshape(*x.shape[: options.axis], -1, *x.shape[options.end_axis % x.ndim + 1 :])
    return [y], lambda dy: [dy.reshape(x.shape)]


@reference("Reshape")
def reshape(layer, bottoms, params):
    options, (x,) = layer.reshape_param, bottoms
    start = options.axis % (x.ndim + 1)
    stop = x.ndim if options.num_axes == -1 else start + options.num_axes
    sizes = [size or x.shape[axis] for axis, size in enumerate(options.shape.dim, start)]
    y = x.reshape((*x.shape[:start], *sizes, *x.shape[stop:]))
    return [y], lambda dy: [dy.reshape(x.shape)]


@reference("Split")
def split(layer, bottoms, params):
    return bottoms * len(layer.top), lambda *dys: [sum(dys)]


@reference("Silence")
def silence(layer, bottoms, params):
    return [], lambda: [np.zeros_like(x) for x in bottoms]
