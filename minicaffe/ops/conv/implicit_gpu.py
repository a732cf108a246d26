"""Convolution as implicit GEMM: each pass is a way of addressing kernels_cl/gemm/product_gpu.cl."""

import functools
import itertools
import math
from typing import NamedTuple

from minicaffe.device import Device, View
from minicaffe.device.view import Shape, dense_strides
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm.product_gpu import multiply
from minicaffe.ops.gemm.product_operands import Plane, Product, Rows, Windows
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Layout


class ImplicitProduct(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return True

    def layout(self, g: Geometry) -> Layout:
        return Layout.ANY

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        strides = None if y.is_dense and x.is_dense else (y.strides, x.strides)
        multiply(y, weights, x, _forward(g, strides), accumulate=False, epilogue=epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        products = _data_gradient(g)
        written = sum(product.rows * math.prod(product.columns) for product in products)
        if written < g.channels * g.images * g.pixels:
            assign(dx, 0)  # some inputs fall between the windows
        for product in products:
            multiply(dx, weights, dy, product, accumulate=False, epilogue=NOTHING)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        multiply(dw, dy, x, _weight_gradient(g), accumulate=True, epilogue=NOTHING)


@functools.lru_cache(maxsize=4096)
def _forward(g: Geometry, strides: tuple[Shape, Shape] | None = None) -> Product:
    """Rows are output channels, columns are output pixels, and k runs over a filter.

    `strides` are those of y and x as N x C x H x W, unless both are dense.
    """
    (y_image, y_channel, y_row, y_column), (image, channel, row, column) = strides or (
        dense_strides((g.images, g.groups * g.outputs, g.out_height, g.out_width)),
        dense_strides((g.images, g.groups * g.channels, g.height, g.width)),
    )
    filter_size = g.channels * g.taps
    return Product(
        g.groups,
        g.outputs,
        columns=(g.images, g.out_height, g.out_width),
        depth=(g.channels, g.kernel_h, g.kernel_w),
        a=Rows(
            start=0,
            by_group=g.outputs * filter_size,
            by_row=filter_size,
            along_row=(g.taps, g.kernel_w, 1),
        ),
        b=Windows(
            start=-g.pad_h * row - g.pad_w * column,
            by_group=g.channels * channel,
            by_k=(channel, g.dilation_h * row, g.dilation_w * column),
            by_column=(image, g.stride_h * row, g.stride_w * column),
        ),
        c=Rows(
            start=0,
            by_group=g.outputs * y_channel,
            by_row=y_channel,
            along_row=(y_image, y_row, y_column),
        ),
        plane=Plane(
            size=(g.height, g.width),
            start=(-g.pad_h, -g.pad_w),
            by_k=(g.dilation_h, g.dilation_w),
            by_column=(g.stride_h, g.stride_w),
        ),
    )


@functools.lru_cache(maxsize=4096)
def _weight_gradient(g: Geometry) -> Product:
    """The forward product, with its columns and its k exchanged."""
    p = _forward(g)
    b = p.b._replace(by_k=p.b.by_column, by_column=p.b.by_k)
    plane = p.plane._replace(by_k=p.plane.by_column, by_column=p.plane.by_k)
    return p._replace(columns=p.depth, depth=p.columns, a=p.c, b=b, c=p.a, plane=plane)


class _Phase(NamedTuple):
    """Along one axis, the inputs a stride apart from `first` on, and the taps that see them."""

    first: int
    inputs: int
    first_tap: int
    taps: int
    tap_step: int
    output: int  # that the first tap of the first input belongs to
    output_step: int  # from tap to tap


def _phases(size: int, kernel: int, stride: int, pad: int, dilation: int) -> list[_Phase]:
    common, phases = math.gcd(stride, dilation), []
    step = stride // common
    for tap in range(min(kernel, step)):
        first = (tap * dilation - pad) % stride
        if inputs := len(range(first, size, stride)):
            phase = _Phase(
                first,
                inputs,
                first_tap=tap,
                taps=len(range(tap, kernel, step)),
                tap_step=step,
                output=(first + pad - tap * dilation) // stride,
                output_step=-dilation // common,
            )
            phases.append(phase)
    return phases


@functools.lru_cache(maxsize=4096)
def _data_gradient(g: Geometry) -> list[Product]:
    """One product for each phase of the stride, so that none multiplies the gaps between taps."""
    downs = _phases(g.height, g.kernel_h, g.stride_h, g.pad_h, g.dilation_h)
    if g.kernel_w == g.width > g.channels and g.out_width == 1 and not g.pad_w:
        return [_of_whole_rows(g, down, channel) for down in downs for channel in range(g.channels)]
    acrosses = _phases(g.width, g.kernel_w, g.stride_w, g.pad_w, g.dilation_w)
    return [_of_phase(g, down, across) for down, across in itertools.product(downs, acrosses)]


def _of_whole_rows(g: Geometry, down: _Phase, channel: int) -> Product:
    """Rows are one channel's input columns, for a window that spans them, as over word vectors.

    Each column meets only one tap of a row, so a phase would spend all but that one on padding.
    """
    first_column = _Phase(0, 1, first_tap=0, taps=1, tap_step=1, output=0, output_step=0)
    p = _of_phase(g, down, first_column)
    a = p.a._replace(start=p.a.start + channel * g.taps, by_row=1)
    c = p.c._replace(start=p.c.start + channel * g.pixels, by_row=1)
    return p._replace(rows=g.width, a=a, c=c)


def _of_phase(g: Geometry, down: _Phase, across: _Phase) -> Product:
    """Rows are input channels, columns are input pixels, and k runs over outputs and their taps."""
    filter_size = g.channels * g.taps
    return Product(
        g.groups,
        g.channels,
        columns=(g.images, down.inputs, across.inputs),
        depth=(g.outputs, down.taps, across.taps),
        a=Rows(
            start=down.first_tap * g.kernel_w + across.first_tap,
            by_group=g.outputs * filter_size,
            by_row=g.taps,
            along_row=(filter_size, down.tap_step * g.kernel_w, across.tap_step),
        ),
        b=Windows(
            start=down.output * g.out_width + across.output,
            by_group=g.outputs * g.out_pixels,
            by_k=(g.out_pixels, down.output_step * g.out_width, across.output_step),
            by_column=(g.groups * g.outputs * g.out_pixels, g.out_width, 1),
        ),
        c=Rows(
            start=down.first * g.width + across.first,
            by_group=g.channels * g.pixels,
            by_row=g.pixels,
            along_row=(g.groups * g.channels * g.pixels, g.stride_h * g.width, g.stride_w),
        ),
        plane=Plane(
            size=(g.out_height, g.out_width),
            start=(down.output, across.output),
            by_k=(down.output_step, across.output_step),
            by_column=(1, 1),
        ),
    )
