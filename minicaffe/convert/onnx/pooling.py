"""Converters of the layers that make planes smaller or larger."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from minicaffe.convert.onnx.graph import FLOAT, INT64, LOWEST, Operand, Site, converts
from minicaffe.proto.caffe_pb2 import PoolingParameter

Sizes = Sequence[int]


@converts("Pooling", "PoolingND", "NdPooling")
def pooling(site: Site) -> list[Operand]:
    layer, first = site.layer, site.layer.axis + 1
    site.require(len(layer.kernel) <= 3, "with more than three axes to pool")
    x = site.x if first == 2 else site.reshape(site.x, -1, 1, *site.x.sizes(first))
    if layer.is_global and len(site.top) == 1 and layer.method != PoolingParameter.STOCHASTIC:
        is_max = layer.method == PoolingParameter.MAX
        tops: list[Operand] = [site.op("GlobalMaxPool" if is_max else "GlobalAveragePool", x)]
    else:
        kernel = site.x.sizes(first) if layer.is_global else layer.kernel
        counts = site.top[0].sizes(first)
        tops = _pooled(site, x, layer.method, counts, kernel, layer.stride, layer.pad)
    return tops if first == 2 else [site.as_top(y) for y in tops]


@converts("SPP")
def spp(site: Site) -> list[Operand]:
    levels = []
    for level, blob in zip(site.layer.levels, site.layer.pooled):
        window = level.kernel, level.stride, level.pad
        pooled = _pooled(site, site.x, level.method, blob.shape[2:], *window)[0]
        levels.append(site.op("Flatten", pooled))
    return [site.as_top(site.op("Concat", *levels, axis=1))]


def _pooled(
    site: Site, x: Operand, method: int, counts: Sizes, kernel: Sizes, stride: Sizes, pad: Sizes
) -> list[Operand]:
    """Runtimes disagree about `ceil_mode`, so the far sides get the padding that `counts` need."""
    sizes = site.x.sizes(len(site.x.shape) - len(kernel))
    far = [
        max((count - 1) * step + side - size - edge, 0)
        for count, step, side, size, edge in zip(counts, stride, kernel, sizes, pad)
    ]
    has_empty_window = any(edge >= side for edge, side in zip(far, kernel))
    site.require(len(site.top) == 1 or not has_empty_window, "with a window outside the image")

    def pool(operator: str, x: Operand, **options: int) -> list[Operand]:
        pads = [*pad, *far]
        if has_empty_window:  # which ONNX's own padding may not make
            x = site.op("Pad", x, [0, 0, *pad, 0, 0, *far], LOWEST * (operator == "MaxPool"))
            pads = [0] * len(pads)
        window = {"kernel_shape": kernel, "strides": stride, "pads": pads}
        return [*site.ops(len(site.top), operator, x, **window, **options)]

    if method == PoolingParameter.MAX:
        y, *places = pool("MaxPool", x)
        # ONNX counts places through the whole batch, and Caffe within a plane.
        return [
            y,
            *(site.op("Cast", site.op("Mod", p, math.prod(sizes)), to=FLOAT) for p in places),
        ]
    if method == PoolingParameter.STOCHASTIC:
        site.require(not site.layer.training, "while it picks values at random, as in TRAIN")
        squares, values = (
            pool("AveragePool", terms, count_include_pad=1)[0]
            for terms in (site.op("Mul", x, x), x)
        )
        return [site.op("Div", squares, site.op("Add", values, float(np.finfo(np.float32).tiny)))]
    if not any(pad) and not has_empty_window:
        return pool("AveragePool", x)
    # Caffe's divisor counts the pad, but not the part of a window that hangs beyond it.
    ratios = (
        side / np.clip(size + 2 * edge - step * np.arange(count), 1, side)
        for count, step, side, size, edge in zip(counts, stride, kernel, sizes, pad)
    )
    factors = functools.reduce(np.multiply.outer, ratios)
    y = pool("AveragePool", x, count_include_pad=1)[0]
    return [y if (factors == 1).all() else site.op("Mul", y, factors)]


@converts("Upsample")
def upsample(site: Site) -> list[Operand]:
    if not site.layer.unpools:
        scales = [1.0, 1.0, *map(float, site.layer.scales)]
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return [site.op("Resize", site.x, "", scales, mode="nearest", **nearest)]
    return unpooled(site)


def unpooled(site: Site) -> list[Operand]:
    values, places = (site.reshape(blob, 0, 0, -1) for blob in site.bottom)
    plane = np.zeros(math.prod(site.top[0].sizes(2)))
    zeros = site.op("Add", site.zeros_like(site.slice(values, 2, 0, 1)), plane)
    filled = site.op("ScatterElements", zeros, site.op("Cast", places, to=INT64), values, axis=2)
    return [site.as_top(filled)]


@converts("Interp")
def interp(site: Site) -> list[Operand]:
    x: Operand = site.x
    starts, stops = zip(*((part.start, part.stop) for part in site.layer.window))
    if any(starts) or list(stops) != site.x.sizes(2):
        x = site.op("Slice", x, starts, stops, [2, 3])
    sizes: Operand = site.top[0].shape
    if site.top[0].varying:
        kept = site.slice(site.op("Shape", x), 0, 0, 2)
        sizes = site.op("Concat", kept, site.top[0].sizes(2), axis=0)
    aligned = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    return [site.op("Resize", x, "", "", sizes, **aligned)]
