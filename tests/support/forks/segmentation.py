import math
from collections import defaultdict

import numpy as np

from tests.support.layer_cases import Case, X
from tests.support.nets import normal
from tests.support.reference.table import reference

PLACES = np.arange(35).reshape(5, 7) * 4 + 0 * X
FIELD = [normal(2, 3, 4, 5), normal(2, 3, 4, 5, seed=1), 4 * normal(2, 3, 4, 5, seed=2)]


def unpooling(fields):
    return f"unpooling_param {{ {fields} }}"


def meanfield(fields):
    return f"multi_stage_meanfield_param {{ {fields} }}"


CASES = [
    Case("Upsample", "upsample_param { scale: 2 }", [X]),
    Case("Interp", "interp_param { zoom_factor: 3 }", [X]),
    Case("Interp", "interp_param { height: 3 width: 11 }", [X]),
    Case("Upsample", "upsample_param { scale: 2 }", [X, PLACES]),
    Case("Unpooling", unpooling("kernel_size: 2 stride: 2 unpool_size: 12"), [X, PLACES]),
    Case("Unpooling", unpooling("kernel_size: 2 stride: 2 unpool_h: 11 unpool_w: 10"), [X]),
    Case("Unpooling", unpooling("unpool: AVE kernel_size: 3 stride: 2 unpool_size: 10"), [X]),
    Case(
        "Unpooling",
        unpooling("unpool: TILE kernel_h: 2 kernel_w: 3 stride_h: 3 stride_w: 1 unpool_size: 13"),
        [X],
    ),
    Case(
        "MultiStageMeanfield",
        meanfield("num_iterations: 3 theta_alpha: 4 theta_beta: 7 theta_gamma: 1.3"),
        FIELD,
    ),
]


def put(x, places, height, width):
    y = np.zeros((*x.shape[:2], height * width))
    places = places.reshape(*x.shape[:2], -1).astype(int)
    np.put_along_axis(y, places, x.reshape(places.shape), axis=2)

    def backward(dy):
        return np.take_along_axis(dy.reshape(y.shape), places, axis=2).reshape(x.shape), None

    return [y.reshape(*x.shape[:2], height, width)], backward


@reference("Upsample")
def upsample(layer, bottoms, params):
    x, scale = bottoms[0], layer.upsample_param.scale
    if len(bottoms) == 2:
        return put(*bottoms, x.shape[2] * scale, x.shape[3] * scale)
    rows, columns = (np.eye(size).repeat(scale, 0) for size in x.shape[2:])
    return [rows @ x @ columns.T], lambda dy: [rows.T @ dy @ columns]


@reference("Interp")
def interp(layer, bottoms, params):
    options, (x,) = layer.interp_param, bottoms
    rows, columns = (
        np.maximum(1 - abs(np.linspace(0, old - 1, new)[:, None] - np.arange(old)), 0)
        for old, given in zip(x.shape[2:], (options.height, options.width))
        for new in [given or (old - 1) * options.zoom_factor + 1]
    )
    return [rows @ x @ columns.T], lambda dy: [rows.T @ dy @ columns]


@reference("Unpooling")
def unpool(layer, bottoms, params):
    o, x = layer.unpooling_param, bottoms[0]
    height, width = o.unpool_h or o.unpool_size, o.unpool_w or o.unpool_size
    if len(bottoms) == 2:
        return put(*bottoms, height, width)
    shares = np.zeros((*x.shape[2:], height, width))
    for i, j in np.ndindex(x.shape[2:]):
        top, left = i * (o.stride_h or o.stride), j * (o.stride_w or o.stride)
        if o.unpool == o.MAX:
            place = min(top, height - 1), min(left, width - 1)
            shares[(..., *place)] = 0
            shares[(i, j, *place)] = 1
        else:
            rest = shares[i, j, top:, left:]
            window = rest[: o.kernel_h or o.kernel_size, : o.kernel_w or o.kernel_size]
            window[...] = 1 / max(window.size, 1) if o.unpool == o.AVE else 1
    return [np.tensordot(x, shares)], lambda dy: [np.tensordot(dy, shares, ((2, 3), (2, 3)))]


def simplex(f):
    """Return the weight of each of the vertices around a point."""
    d = len(f)
    z = [f[i] * (d + 1) * math.sqrt(2 / 3) / math.sqrt((i + 1) * (i + 2)) for i in range(d)]
    e = [sum(z[j:]) - j * z[j - 1] for j in range(d + 1)]
    v = [(d + 1) * round(one / (d + 1)) for one in e]
    order = sorted(range(d + 1), key=lambda j: v[j] - e[j])
    rank = [order.index(j) + sum(v) // (d + 1) for j in range(d + 1)]
    for j in range(d + 1):
        move = (d + 1) * ((rank[j] < 0) - (rank[j] > d))
        rank[j], v[j] = rank[j] + move, v[j] + move
    t = {rank[j]: (e[j] - v[j]) / (d + 1) for j in range(d + 1)}
    weights = [t[d - k] - t[d - k + 1] for k in range(1, d + 1)]
    return {
        tuple(v[j] + k - (d + 1) * (rank[j] > d - k) for j in range(d + 1)): weight
        for k, weight in enumerate([1 - sum(weights), *weights])
    }


def lattice_matrix(points):
    """Return the filter as a matrix: what each point reads of each other."""
    d, simplices = len(points[0]), [simplex(point) for point in points]
    grid = defaultdict(lambda: np.zeros(len(points)))
    for index, vertices in enumerate(simplices):
        for key, weight in vertices.items():
            grid[key][index] += weight
    for step in (d + 1) * np.eye(d + 1, dtype=int) - 1:
        grid = {
            key: value + sum(grid.get(tuple(key + way * step), 0) for way in (-1, 1)) / 2
            for key, value in grid.items()
        }
    read = [sum(weight * grid[key] for key, weight in vertices.items()) for vertices in simplices]
    return np.array(read) / (1 + 2**-d)


@reference("MultiStageMeanfield")
def multi_stage_meanfield(layer, bottoms, params):
    o, tops = layer.multi_stage_meanfield_param, []
    spatial, bilateral, compatibility = (matrix[0, 0] for matrix in params)
    for unary, q, image in zip(*bottoms):
        pixels = list(np.ndindex(image.shape[1:]))
        near = lattice_matrix([(x / o.theta_gamma, y / o.theta_gamma) for y, x in pixels])
        alike = lattice_matrix(
            [
                (x / o.theta_alpha, y / o.theta_alpha, *image[:, y, x] / o.theta_beta)
                for y, x in pixels
            ]
        )
        for _ in range(o.num_iterations):
            p = (np.exp(q) / np.exp(q).sum(0)).reshape(len(q), -1)
            message = spatial @ p @ near.T / near.sum(1) + bilateral @ p @ alike.T / alike.sum(1)
            q = unary - (compatibility @ message).reshape(unary.shape)
        tops.append(q)
    return [np.array(tops)], None
