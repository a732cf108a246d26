"""Convolution as implicit GEMM: each pass is a way of addressing kernels_cl/gemm/product_gpu.cl."""

import functools
import itertools
import math
from typing import NamedTuple

from minicaffe.device import Device, View
from minicaffe.device.view import Shape
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm.product_gpu import multiply
from minicaffe.ops.gemm.product_operands import Digits, Product
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.plan.traits import Layout


class ImplicitProduct(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return True

    def layout(self, g: Geometry) -> Layout:
        return Layout.ANY

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        product = _forward(g)
        if not (y.is_dense and x.is_dense):
            product = _restrided(product, g, y.strides, x.strides)
        multiply(y, weights, x, product, False, epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        products = _data_gradient(g)
        if sum(math.prod(product.columns) for product in products) < g.images * g.pixels:
            assign(dx, 0)  # some inputs fall between the windows
        for product in products:
            multiply(dx, weights, dy, product, False, NOTHING)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        multiply(dw, dy, x, _weight_gradient(g), True, NOTHING)


def _restrided(product: Product, g: Geometry, of_y: Shape, of_x: Shape) -> Product:
    """Point the forward product at N x C x H x W views with these strides."""
    image, channel, row, column = of_x
    corner = (-g.pad_h * row - g.pad_w * column, g.channels * channel)
    by_k = (channel, g.dilation_h * row, g.dilation_w * column)
    b = (*corner, *by_k, image, g.stride_h * row, g.stride_w * column)
    return product._replace(b=b, c=(0, g.outputs * of_y[1], of_y[1], of_y[0], *of_y[2:]))


@functools.lru_cache(maxsize=4096)
def _forward(g: Geometry) -> Product:
    """Rows are output channels, columns are output pixels, and k runs over a filter."""
    tap_steps, pixel_steps = (g.dilation_h, g.dilation_w), (g.stride_h, g.stride_w)
    return Product(
        g.groups,
        g.outputs,
        columns=(g.images, g.out_height, g.out_width),
        depth=(g.channels, g.kernel_h, g.kernel_w),
        a=_filters(g),
        b=(*_corner(g), *_over_x(g, g.pixels, *tap_steps), *_over_x(g, _image(g), *pixel_steps)),
        c=_outputs(g),
        plane=(g.height, g.width, -g.pad_h, -g.pad_w, *tap_steps, *pixel_steps),
    )


@functools.lru_cache(maxsize=4096)
def _weight_gradient(g: Geometry) -> Product:
    """The forward product, with its columns and its k exchanged."""
    p = _forward(g)
    b, plane = (*p.b[:2], *p.b[5:], *p.b[2:5]), (*p.plane[:4], *p.plane[6:], *p.plane[4:6])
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
        count, taps = len(range(first, size, stride)), len(range(tap, kernel, step))
        output = (first + pad - tap * dilation) // stride
        if count:
            phases.append(_Phase(first, count, tap, taps, step, output, -dilation // common))
    return phases


@functools.lru_cache(maxsize=4096)
def _data_gradient(g: Geometry) -> list[Product]:
    """One product for each phase of the stride, so that none multiplies the gaps between taps."""
    _, filter_group, filter_size, *_ = _filters(g)
    _, dy_group, _, dy_image, *_ = _outputs(g)
    products = []
    for down, across in itertools.product(
        _phases(g.height, g.kernel_h, g.stride_h, g.pad_h, g.dilation_h),
        _phases(g.width, g.kernel_w, g.stride_w, g.pad_w, g.dilation_w),
    ):
        first_tap = down.first_tap * g.kernel_w + across.first_tap
        a_by_k = (filter_size, down.tap_step * g.kernel_w, across.tap_step)
        first_output = down.output * g.out_width + across.output
        b_by_k = (g.out_pixels, down.output_step * g.out_width, across.output_step)
        c_by_column = _over_x(g, _image(g), g.stride_h, g.stride_w)
        steps = (down.output_step, across.output_step, 1, 1)
        product = Product(
            g.groups,
            g.channels,
            columns=(g.images, down.inputs, across.inputs),
            depth=(g.outputs, down.taps, across.taps),
            a=(first_tap, filter_group, g.taps, *a_by_k),
            b=(first_output, dy_group, *b_by_k, dy_image, g.out_width, 1),
            c=(down.first * g.width + across.first, g.channels * g.pixels, g.pixels, *c_by_column),
            plane=(g.out_height, g.out_width, down.output, across.output, *steps),
        )
        products.append(product)
    return products


def _filters(g: Geometry) -> tuple[int, ...]:
    size = g.channels * g.taps
    return 0, g.outputs * size, size, g.taps, g.kernel_w, 1


def _outputs(g: Geometry) -> tuple[int, ...]:
    group = g.outputs * g.out_pixels
    return 0, group, g.out_pixels, g.groups * group, g.out_width, 1


def _corner(g: Geometry) -> tuple[int, int]:
    return -g.pad_h * g.width - g.pad_w, g.channels * g.pixels


def _image(g: Geometry) -> int:
    return g.groups * g.channels * g.pixels


def _over_x(g: Geometry, outer: int, down: int, across: int) -> Digits:
    return outer, down * g.width, across
