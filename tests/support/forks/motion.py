"""The layers for video, volumes and optical flow, and their references."""

import itertools
import math

import numpy as np

from tests.support.layer_cases import Case, X, Z, conv
from tests.support.nets import normal
from tests.support.reference import windows
from tests.support.reference.table import REFERENCES, reference

VOLUME = normal(2, 2, 5, 4, 7)


def offsets(*shape):
    """Up to two cells either way, and never near a whole number, where the slope jumps."""
    generator = np.random.default_rng(shape)
    return (generator.integers(-2, 2, shape) + generator.uniform(0.2, 0.8, shape)).astype("f")


def block(name, options):
    return f"{name}_param {{ {options} }}"


FLOW = offsets(2, 2, 5, 7)
APART = np.random.default_rng(0).permutation(2 * X.size).reshape(2, *X.shape) / 16  # no ties
SHAPES = (
    "kernel_shape { dim: [2, 3, 3] } stride_shape { dim: [1, 2, 2] } pad_shape { dim: [0, 1, 1] }"
)
SEARCH = "kernel_size: 1 max_displacement: 2 pad: 2"
DEFORMED = "num_output: 6 kernel_size: 3 pad: 1"

CASES = [
    Case(
        "PoolingND",
        block("pooling_nd", "kernel_size: [2, 3, 3] stride: 2 pad: [0, 1, 1]"),
        [VOLUME],
    ),
    Case("PoolingND", block("pooling_nd", "pool: AVE kernel_size: 3 stride: 2 axis: 2"), [VOLUME]),
    Case("NdPooling", block("pooling", f"pool: AVE {SHAPES}"), [VOLUME]),
    Case("NdConvolution", conv(f"num_output: 3 {SHAPES}"), [VOLUME]),
    Case("NdConvolution", conv("num_output: 3 kernel_shape { dim: [5, 1, 2] }"), [VOLUME]),
    Case("Eltwise", block("eltwise", "coeff: 0.625"), [X]),
    Case("Correlation", block("correlation", SEARCH), [X, Z]),
    Case(
        "Correlation",
        block("correlation", "kernel_size: 3 max_displacement: 3 pad: 4 stride_1: 2 stride_2: 2"),
        [X, Z],
    ),
    Case(
        "Correlation",
        block("correlation", f"{SEARCH} stride_1: 2 correlation_type: SUBTRACT"),
        [*(APART + 1).astype("f")],
    ),
    Case("Warp", "", [X, FLOW]),
    Case(
        "Warp", block("flow_warp", "coordinates: true"), [X, FLOW + np.indices((5, 7), "f")[::-1]]
    ),
    Case("FlowWarp", "", [X, FLOW]),
    Case("Grid", "", [X], true_gradient=False),
    Case("ChannelNorm", "", [X]),
    Case("NegSquare", "", [X]),
    Case("ExpMax", block("expmax", "base: 2 scale: 0.1 shift: 1"), [APART[0].astype("f")]),
    Case("Downsample", block("downsample", "top_height: 3 top_width: 3"), [X], true_gradient=False),
    Case("Downsample", "", [X, normal(2, 1, 4, 2)], true_gradient=False),
    Case("Resample", block("resample", "height: 8 width: 9"), [X], true_gradient=False),
    Case(
        "Resample", block("resample", "type: CUBIC"), [X, normal(2, 1, 3, 4)], true_gradient=False
    ),
    Case(
        "Resample", block("resample", "height: 11 width: 3 type: NEAREST"), [X], true_gradient=False
    ),
    Case(
        "DeformableConvolution",
        block("deformable_convolution", DEFORMED),
        [X, offsets(2, 72, 5, 7)],
    ),
    Case(
        "DeformableConvolution",
        block(
            "deformable_convolution",
            "num_output: 4 kernel_h: 2 kernel_w: 3 stride: 2 pad: 2 dilation: 2 group: 2 "
            "deformable_group: 1 bias_term: false",
        ),
        [X, offsets(2, 12, 4, 4)],
    ),
]


def _sizes(options, name, default):
    prefix = name.removesuffix("_size")
    fields = {field.name: value for field, value in options.ListFields()}
    if f"{prefix}_shape" in fields:
        return np.array(fields[f"{prefix}_shape"].dim)
    if f"{prefix}_h" in fields:
        return np.array([fields[f"{prefix}_h"], fields[f"{prefix}_w"]])
    return np.array(fields.get(name, default))


@reference("NdPooling")
@reference("PoolingND")
def pooling(layer, bottoms, params):
    options = layer.pooling_nd_param if layer.type == "PoolingND" else layer.pooling_param
    (whole,), first = bottoms, options.axis + 1
    x = whole.reshape(-1, 1, *whole.shape[first:])
    kernel = x.shape[2:] if options.global_pooling else _sizes(options, "kernel_size", None)
    window = (kernel, _sizes(options, "stride", 1), _sizes(options, "pad", 0))
    y, winners = windows.max_pool(x, *window)
    tops = [windows.average_pool(x, *window)] if options.pool == options.AVE else [y, winners]

    def backward(dy, *_):
        if options.pool == options.AVE:
            dx = windows.average_pool_gradient(dy.reshape(y.shape), x.shape, *window)
        else:
            dx = windows.max_pool_gradient(dy.reshape(y.shape), winners, x.shape)
        return [dx.reshape(whole.shape)]

    shape = (*whole.shape[:first], *y.shape[2:])
    return [top.reshape(shape) for top in tops[: len(layer.top)]], backward


@reference("NdConvolution")
def nd_convolution(layer, bottoms, params):
    plain = type(layer)()
    plain.CopyFrom(layer)
    plain.convolution_param.stride.extend(layer.convolution_param.stride_shape.dim)
    plain.convolution_param.pad.extend(layer.convolution_param.pad_shape.dim)
    (y,), backward = REFERENCES["Convolution"](plain, bottoms, params)
    return [y.reshape(*y.shape[:2], *(size for size in y.shape[2:] if size > 1))], backward


@reference("Correlation")
def correlation(layer, bottoms, params):
    o = layer.correlation_param
    k, m, r = o.kernel_size, o.max_displacement, o.max_displacement // o.stride_2
    a, b = (np.pad(x, [(0, 0), (0, 0), (o.pad, o.pad), (o.pad, o.pad)]) for x in bottoms)
    sizes = [math.ceil((size - 2 * m - k + 1) / o.stride_1) for size in a.shape[2:]]
    subtracts = o.correlation_type == o.SUBTRACT

    def patches():
        for channel, (p, q) in enumerate(itertools.product(range(-r, r + 1), repeat=2)):
            for row, column in np.ndindex(*sizes):
                v, u = row * o.stride_1 + m, column * o.stride_1 + m
                w, z = v + p * o.stride_2, u + q * o.stride_2
                of_a, of_b = np.s_[..., v : v + k, u : u + k], np.s_[..., w : w + k, z : z + k]
                yield np.s_[:, channel, row, column], of_a, of_b

    y = np.zeros((len(a), (2 * r + 1) ** 2, *sizes))
    for out, of_a, of_b in patches():
        y[out] = (np.abs(a[of_a] - b[of_b]) if subtracts else a[of_a] * b[of_b]).mean((1, 2, 3))

    def backward(dy):
        da, db = np.zeros_like(a), np.zeros_like(b)
        for out, of_a, of_b in patches():
            share = dy[out].reshape(-1, 1, 1, 1) / (k * k * a.shape[1])
            da[of_a] += share * (np.sign(a[of_a] - b[of_b]) if subtracts else b[of_b])
            db[of_b] += share * (np.sign(b[of_b] - a[of_a]) if subtracts else a[of_a])
        height, width = bottoms[0].shape[2:]
        return [d[..., o.pad : o.pad + height, o.pad : o.pad + width] for d in (da, db)]

    return [y], backward


def _tent(positions, size, edge):
    """Return the weight of each of `size` cells for each position, and the weights' slopes."""
    at = positions[..., None]
    valid = {"ends": (at >= 0) & (at <= size - 1), "repeats": (at >= 0) & (at < size)}.get(
        edge, True
    )
    is_held = (edge == "repeats") & (at > size - 1)
    gaps = np.where(is_held, size - 1, at) - np.arange(size)
    near = valid & (np.abs(gaps) < 1)
    return np.where(near, 1 - np.abs(gaps), 0), np.where(near & ~is_held, -np.sign(gaps), 0)


def _bilinear(x, rows, columns, edge):
    """Read planes N x C x H x W at N x P points. Backward gives dx, and those of both positions."""
    (v, v_slope), (u, u_slope) = _tent(rows, x.shape[2], edge), _tent(columns, x.shape[3], edge)

    def read(down, along):
        return np.einsum("nchw,nph,npw->ncp", x, down, along)

    def backward(dy):
        dx = np.einsum("ncp,nph,npw->nchw", dy, v, u)
        return dx, (dy * read(v_slope, u)).sum(1), (dy * read(v, u_slope)).sum(1)

    return read(v, u), backward


@reference("Warp")
@reference("FlowWarp")
def warp(layer, bottoms, params):
    x, field = bottoms
    if layer.flow_warp_param.coordinates:
        places, edge = field, "fades"
    else:
        places = field + np.indices(x.shape[2:])[::-1]
        edge = "ends" if layer.type == "Warp" else "repeats"
    columns, rows = places.reshape(len(x), 2, -1).transpose(1, 0, 2)
    y, gradients = _bilinear(x, rows, columns, edge)

    def backward(dy):
        dx, by_row, by_column = gradients(dy.reshape(y.shape))
        return [dx, np.stack([by_column, by_row], 1).reshape(field.shape)]

    return [y.reshape(x.shape)], backward


@reference("DeformableConvolution")
def deformable_convolution(layer, bottoms, params):
    o, (x, moves), (weights, *bias) = layer.deformable_convolution_param, bottoms, params
    stride, pad, dilation = (
        np.broadcast_to(_sizes(o, name, default), 2).reshape(2, 1, 1, 1, 1)
        for name, default in (("stride", 1), ("pad", 0), ("dilation", 1))
    )
    kernel, sizes, images = weights.shape[2:], moves.shape[2:], len(x)
    indices = np.indices((*kernel, *sizes))
    unmoved = indices[2:] * stride - pad + indices[:2] * dilation
    pairs = np.moveaxis(moves.reshape(-1, *kernel, 2, *sizes), 3, 1)
    rows, columns = (pairs + unmoved).reshape(len(pairs), 2, -1).transpose(1, 0, 2)
    read, gradients = _bilinear(x.reshape(len(pairs), -1, *x.shape[2:]), rows, columns, "repeats")
    taps = read.reshape(images, o.group, -1, math.prod(sizes))
    filters = weights.reshape(o.group, o.num_output // o.group, -1)
    y = np.einsum("gok,ngkp->ngop", filters, taps).reshape(images, -1, *sizes)

    def backward(dy):
        grouped = dy.reshape(images, o.group, -1, math.prod(sizes))
        dx, *by_axis = gradients(np.einsum("gok,ngop->ngkp", filters, grouped).reshape(read.shape))
        d_moves = np.stack([d.reshape(-1, *kernel, *sizes) for d in by_axis], 3)
        dw = np.einsum("ngop,ngkp->gok", grouped, taps).reshape(weights.shape)
        return [dx.reshape(x.shape), d_moves.reshape(moves.shape), dw] + [dy.sum((0, 2, 3))] * len(
            bias
        )

    return [y + sum(b.reshape(-1, 1, 1) for b in bias)], backward


@reference("Grid")
def grid(layer, bottoms, params):
    images, _, height, width = bottoms[0].shape
    y = np.array([np.meshgrid(range(width), range(height))] * images, float)
    return [y], None


@reference("ChannelNorm")
def channel_norm(layer, bottoms, params):
    y = np.linalg.norm(bottoms[0], axis=1, keepdims=True)
    return [y], lambda dy: [dy * bottoms[0] / y]


@reference("NegSquare")
def neg_square(layer, bottoms, params):
    return [-(bottoms[0] ** 2)], lambda dy: [-2 * bottoms[0] * dy]


@reference("ExpMax")
def exp_max(layer, bottoms, params):
    o, (x,) = layer.expmax_param, bottoms
    base, largest = math.e if o.base == -1 else o.base, x.max(1, keepdims=True)
    y = base ** (o.shift + o.scale * (x - largest))

    def backward(dy):
        direct = dy * y * o.scale * math.log(base)
        return [direct - (x == largest) * direct.sum(1, keepdims=True)]

    return [y], backward


@reference("Downsample")
def downsample(layer, bottoms, params):
    o, x = layer.downsample_param, bottoms[0]
    sizes = bottoms[1].shape[2:] if len(bottoms) == 2 else (o.top_height, o.top_width)
    y = np.zeros((*x.shape[:2], *sizes))
    steps = [(n - 1) / (m - 1) for n, m in zip(x.shape[2:], sizes)]
    for out in np.ndindex(*sizes):
        weights = np.outer(
            *(
                np.maximum(0, 1 - np.abs(np.arange(n) - i * s) / s)
                for i, n, s in zip(out, x.shape[2:], steps)
            )
        )
        known, unknown = ((weights * mask).sum((2, 3)) for mask in (~np.isnan(x), np.isnan(x)))
        sums = np.nansum(weights * x, (2, 3))
        y[(..., *out)] = sums / np.where(unknown > known / 2 + 1e-9, np.nan, known)
    return [y], None


def _keys(d):
    near, far = 1.5 * d**3 - 2.5 * d**2 + 1, -0.5 * d**3 + 2.5 * d**2 - 4 * d + 2
    return np.select([d <= 1, d < 2], [near, far])


@reference("Resample")
def resample(layer, bottoms, params):
    o, x = layer.resample_param, bottoms[0]
    sizes = bottoms[1].shape[2:] if len(bottoms) == 2 else (o.height, o.width)
    (height, width), y = x.shape[2:], np.zeros((*x.shape[:2], *sizes))
    fy, fx = height / sizes[0], width / sizes[1]
    wide_y, wide_x = (fy, fx) if o.antialias and max(fy, fx) > 1 else (1, 1)
    curve = _keys if o.type == o.CUBIC else lambda d: np.maximum(0, 1 - d)
    for row, column in np.ndindex(*sizes):
        v, u = row * fy + fx / 2 - 0.5, column * fx + fy / 2 - 0.5
        if o.type == o.NEAREST:
            v, u = min(int(v + 0.5 + 1e-9), height - 1), min(int(u + 0.5 + 1e-9), width - 1)
            y[..., row, column] = x[..., v, u]
            continue
        down, along = np.abs(np.arange(height) - v) / wide_y, np.abs(np.arange(width) - u) / wide_x
        weights = np.outer(curve(down), curve(along))
        if np.abs(weights).max() > 1e-9:
            y[..., row, column] = (weights * x).sum((2, 3)) / weights.sum()
    return [y], None
