"""3 x 3 convolution as 36 matrix products, between the transforms of winograd_gpu.cl."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from minicaffe.device import Device, Program, View, capacity, packed, scratch
from minicaffe.device.view import Shape, dense_strides
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm import product_gpu
from minicaffe.ops.gemm.product_operands import ProductSizes, of_matrices
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div, even_piece, round_up
from minicaffe.plan.traits import Layout

_POINTS, _SIDE = 36, 4
_MOST_FLOATS = 2**24  # of transformed squares at a time, which bounds the scratch and each launch
_LEAST_CHANNELS = 16  # with fewer, the transforms cost more than they save on any device
TRANSFORMS = Program("winograd_gpu.cl", LANES=1)


class _Run(NamedTuple):
    """The squares that are transformed at one time."""

    first: int
    squares: int
    down: int
    across: int

    @property
    def pitch(self) -> int:
        return round_up(self.squares, 4)  # so that the products can fetch fours


class _Squares(NamedTuple):
    """The arguments for `SQUARES`, which winograd_gpu.cl explains."""

    items: int
    pitch: int
    run: _Run
    plane: Shape
    strides: Shape


class Winograd(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        window = (g.kernel_h, g.kernel_w, g.dilation_h, g.dilation_w)
        if device.cpu_kernels or g.is_strided or window != (3, 3, 1, 1):
            return False
        filter_bytes = 4 * _POINTS * g.groups * g.outputs * g.channels
        has_room = filter_bytes <= min(device.handle.max_mem_alloc_size // 4, 2**30)
        return min(g.channels, g.outputs) >= _LEAST_CHANNELS and has_room and _pays(g, device)

    def layout(self, g: Geometry) -> Layout:
        return Layout.ANY

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        with _filters(weights, g, flipped=False) as filters:
            _convolve(y, x, filters, g, epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        with _filters(weights, g, flipped=True) as filters:
            _convolve(dx, dy, _transposed(filters), g.reversed(), NOTHING)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        with scratch(_POINTS * g.groups, g.outputs, g.channels) as sums:
            for run in _runs(g):
                with (
                    _points_of(x, g, run, is_gradient=False) as points,
                    _points_of(dy, g, run, is_gradient=True) as gradients,
                ):
                    _multiply(sums, gradients, _transposed(points), accumulate=run.first > 0)
            count = sums.count // _POINTS
            TRANSFORMS.launch("add_points_to_filters", count, dw, sums, count)


def _pays(g: Geometry, device: Device) -> bool:
    """The products shrink, but the points go to main memory and back, in launches of their own."""

    def cycles(sizes: ProductSizes) -> float:
        return product_gpu.plans_for(sizes, device)[0].cycles(sizes, device)

    if not (runs := _runs(g)):
        return False
    pitch, pixels = runs[0].pitch, g.images * g.out_pixels
    floats = 2 * pitch * (g.channels + g.outputs) + g.channels * g.outputs
    moving = _POINTS * g.groups * floats * product_gpu.MOVE_CYCLES / capacity.lanes(device)
    products = cycles(ProductSizes(_POINTS * g.groups, g.outputs, columns=pitch, depth=g.channels))
    direct = cycles(ProductSizes(g.groups, g.outputs, columns=pixels, depth=g.channels * g.taps))
    return len(runs) * (products + moving + 2 * product_gpu.LAUNCH_CYCLES) < direct


def _runs(g: Geometry) -> list[_Run]:
    down, across = ceil_div(g.out_height, _SIDE), ceil_div(g.out_width, _SIDE)
    total, room = g.images * down * across, _POINTS * g.groups * max(g.channels, g.outputs)
    each = even_piece(max(total, 1), _MOST_FLOATS // room, 4)
    return [_Run(first, min(each, total - first), down, across) for first in range(0, total, each)]


def _convolve(y: View, x: View, filters: View, g: Geometry, epilogue: Epilogue) -> None:
    for run in _runs(g):
        with (
            _points_of(x, g, run, is_gradient=False) as points,
            scratch(_POINTS * g.groups, g.outputs, run.pitch) as sums,
        ):
            _multiply(sums, filters, points)
            where = _squares(y, g, run, is_output=True)
            arguments, strided = (y, sums, *where, *epilogue), (y, *epilogue.sides)
            TRANSFORMS.launch("points_to_squares", where.items, *arguments, strided=strided)


def _filters(weights: View, g: Geometry, flipped: bool) -> contextlib.AbstractContextManager[View]:
    def pack(points: View) -> None:
        count = points.count // _POINTS
        TRANSFORMS.launch("filters_to_points", count, points, weights, count, flipped)

    return packed(weights, (Winograd, flipped), (_POINTS * g.groups, g.outputs, g.channels), pack)


@contextlib.contextmanager
def _points_of(x: View, g: Geometry, run: _Run, is_gradient: bool) -> Iterator[View]:
    where = _squares(x, g, run, is_output=is_gradient)
    with scratch(_POINTS * g.groups, g.outputs if is_gradient else g.channels, run.pitch) as points:
        arguments = (points, x, *where, is_gradient)
        TRANSFORMS.launch("squares_to_points", where.items, *arguments, strided=(x,))
        yield points


def _squares(view: View, g: Geometry, run: _Run, is_output: bool) -> _Squares:
    """A dense view may come in any shape."""
    if is_output:
        channels, plane = g.groups * g.outputs, (g.out_height, g.out_width, 0, 0)
    else:
        channels, plane = g.groups * g.channels, (g.height, g.width, g.pad_h, g.pad_w)
    strides = dense_strides((g.images, channels, *plane[:2])) if view.is_dense else view.strides
    return _Squares(channels * run.pitch, run.pitch, run, plane, strides)


def _multiply(c: View, a: View, b: View, accumulate: bool = False) -> None:
    product_gpu.multiply(c, a, b, of_matrices(c, a, b), accumulate, NOTHING)


def _transposed(matrices: View) -> View:
    return matrices.transpose((0, 2, 1))
