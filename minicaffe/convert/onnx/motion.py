"""Converters of the layers for optical flow, and of deformable convolution."""

import itertools
import math

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, INT64, Operand, Site, converts
from minicaffe.layers.forks.motion.resample import MOST_MISSING
from minicaffe.ops.forks.offset_sampling import Edge

_MOST_DISPLACEMENTS = 101**2  # each costs three operators


@converts("Correlation")
def correlation(site: Site) -> list[Operand]:
    layer, options, s = site.layer, site.layer.param.correlation_param, site.layer.search
    site.require(s.side**2 <= _MOST_DISPLACEMENTS, f"with over {_MOST_DISPLACEMENTS} displacements")
    a, b = (site.op("Pad", x, [0, 0, options.pad, options.pad] * 2) for x in site.bottom)
    lengths = [size - 2 * s.start for size in site.x.sizes(2)]

    def moved(x: Operand, *steps: int) -> str:
        starts = [options.max_displacement + count * s.step for count in steps]
        return site.op("Slice", x, starts, np.add(starts, lengths), [2, 3])

    own, means = moved(a, 0, 0), []
    for steps in itertools.product(range(-s.reach, s.reach + 1), repeat=2):
        terms = site.op("Sub" if layer.subtracts else "Mul", own, moved(b, *steps))
        terms = site.op("Abs", terms) if layer.subtracts else terms
        means.append(site.op("ReduceMean", terms, axes=[1]))
    y = site.op("Concat", *means, axis=1)
    if layer.patch == s.stride == 1:
        return [y]
    return [site.op("AveragePool", y, kernel_shape=[layer.patch] * 2, strides=[s.stride] * 2)]


@converts("Warp", "FlowWarp")
def warp(site: Site) -> list[Operand]:
    return [site.as_top(_sampled(site))]


@converts("DeformableConvolution")
def deformable_convolution(site: Site) -> list[Operand]:
    weights, *bias = site.weights
    samples = site.reshape(_sampled(site), -1, *site.layer.samples_shape[1:])
    filters = weights.reshape(len(weights), -1, 1, 1)
    return [site.op("Conv", samples, filters, *bias, group=site.layer.groups)]


def _sampled(site: Site) -> str:
    """Do what the layer's Sampler does: GridSample is not in our opset, and has other edges.

    The result is (images x groups) x channels x (taps x output pixels).
    """
    g, edge, x_first, fill = site.layer.sampler
    height, width = site.x.sizes(2)
    planes = site.reshape(site.x, -1, g.channels, height * width)
    pairs = site.reshape(site.bottom[1], -1, g.kernel_h, g.kernel_w, 2, g.out_height, g.out_width)
    tap_row, tap_column, _, row, column = np.ogrid[
        : g.kernel_h, : g.kernel_w, :1, : g.out_height, : g.out_width
    ]
    unmoved = (
        row * g.stride_h - g.pad_h + tap_row * g.dilation_h,
        column * g.stride_w - g.pad_w + tap_column * g.dilation_w,
    )
    insides, neighbours = [], []
    for axis, (size, start) in enumerate(zip((height, width), unmoved)):
        offsets = site.slice(pairs, 3, axis ^ x_first, (axis ^ x_first) + 1)
        position = site.reshape(site.op("Add", offsets, start.astype(float)), 0, 1, -1)
        insides.append(_is_within(site, position, size, edge))
        neighbours.append(
            _neighbours(site, site.op("Where", insides[-1], position, 0.0), size, edge)
        )
    terms = []
    for (rows, row_weights), (columns, column_weights) in itertools.product(*neighbours):
        cells = site.op("Add", site.op("Mul", rows, width), columns)
        values = site.op(
            "GatherElements", planes, site.op("Expand", cells, [g.channels, 1]), axis=2
        )
        terms.append(site.op("Mul", values, site.op("Mul", row_weights, column_weights)))
    return site.op("Where", site.op("And", *insides), site.op("Sum", *terms), fill)


def _is_within(site: Site, position: str, size: int, edge: Edge) -> str:
    low = ("Greater", -1.0) if edge is Edge.FADES else ("GreaterOrEqual", 0.0)
    high = ("LessOrEqual", size - 1.0) if edge is Edge.ENDS else ("Less", float(size))
    return site.op("And", *(site.op(test, position, bound) for test, bound in (low, high)))


def _neighbours(site: Site, position: str, size: int, edge: Edge) -> list[tuple[str, str]]:
    """Return the cell on either side of each position, and its weight."""
    before = site.op("Floor", position)
    beyond = site.op("Sub", position, before)
    found = []
    for cell, weight in (
        (before, site.op("Sub", 1.0, beyond)),
        (site.op("Add", before, 1.0), beyond),
    ):
        nearest = site.op("Clip", cell, 0.0, size - 1.0)
        if edge is Edge.FADES:
            weight = site.op(
                "Mul", weight, site.op("Cast", site.op("Equal", cell, nearest), to=FLOAT)
            )
        found.append((site.op("Cast", nearest, to=INT64), weight))
    return found


@converts("Grid")
def grid(site: Site) -> list[Operand]:
    cells = np.indices(site.x.sizes(2), float)[::-1]
    images = site.slice(site.op("Shape", site.x), 0, 0, 1)
    return [site.op("Expand", cells, site.op("Concat", images, [1, 1, 1], axis=0))]


@converts("ChannelNorm")
def channel_norm(site: Site) -> list[Operand]:
    return [site.op("ReduceL2", site.x, axes=[1])]


@converts("NegSquare")
def neg_square(site: Site) -> list[Operand]:
    return [site.op("Neg", site.op("Mul", site.x, site.x))]


@converts("ExpMax")
def exp_max(site: Site) -> list[Operand]:
    below = site.op("Sub", site.x, site.op("ReduceMax", site.x, axes=[1]))
    return [site.op("Exp", site.affine(below, **site.layer.numbers))]


@converts("Resample")
def resample(site: Site) -> list[Operand]:
    return [_filtered(site, site.x)]


@converts("Downsample")
def downsample(site: Site) -> list[Operand]:
    holes = site.op("IsNaN", site.x)
    missing = _filtered(site, site.op("Cast", holes, to=FLOAT))
    sums = _filtered(site, site.op("Where", holes, 0.0, site.x))
    means = site.op("Div", sums, site.op("Sub", 1.0, missing))
    return [site.op("Where", site.op("Greater", missing, MOST_MISSING), math.nan, means)]


def _filtered(site: Site, x: Operand) -> Operand:
    for tensor in (site.x, site.top[0]):
        tensor.sizes(2)  # the taps hold for these alone
    for axis, (cells, weights) in zip((2, 3), site.layer.taps):
        factors = weights[..., None] if axis == 2 else weights
        terms = site.op("Mul", site.op("Gather", x, cells, axis=axis), factors)
        x = site.op("ReduceSum", terms, [axis + 1], keepdims=0)
    return x
