"""The CPU's convolutions of dense blobs. All take weights that are packed into panels."""

import contextlib
from collections.abc import Iterator

from minicaffe.blob import MAX_COUNT
from minicaffe.device import Device, View, current, scratch
from minicaffe.ops.conv import direct_cpu, winograd_cpu
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.conv.depthwise import gather_taps
from minicaffe.ops.conv.implicit_gpu import ImplicitProduct
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm import strips_cpu
from minicaffe.ops.gemm.tile_cpu import Matrix, current_tiling
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.ops.pieces import even_piece, round_up

_MOST_STRIP_DEPTH = 256  # deeper layers have planes too small to fill the strips
_WINOGRAD_COST = {3: 0.35, 5: 0.5}  # against the direct way's time, transforms included
_GATHER_COST = 32  # multiply-adds that storing a tap's value and gathering it count as
_COLUMN_FLOATS = 2**22  # of scratch for the taps' planes, unless one image needs more


class DirectPlanes(Algorithm):
    """The others extend it, and replace `convolve`."""

    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and direct_cpu.fits(g)

    def convolve(self, y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
        direct_cpu.convolve(y, x, panels, g, epilogue)

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        planes = y.reshape(g.images, -1, g.out_pixels)
        with (
            Matrix.of_filters(g).packed(weights) as panels,
            _without_gaps(x, g) as (x, g),
            epilogue.simplified(planes) as (y, epilogue),
        ):
            self.convolve(y, x, panels, g, epilogue)

    def data_gradient(self, dx: View, dy: View, weights: View, g: Geometry) -> None:
        if _reversing_pays(g):
            _convolve_reversed(dx, dy, weights, g)
        elif g.groups * g.channels * g.taps * g.out_pixels <= MAX_COUNT:
            _spread_over_taps(dx, dy, weights, g)
        else:  # 32 bits could not index the taps' planes of even one image
            ImplicitProduct().data_gradient(dx, dy, weights, g)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        with _without_gaps(x, g) as (x, g):
            direct_cpu.weight_gradient(dw, dy, x, g)


class StripPlanes(DirectPlanes):
    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and _is_unpadded_1x1(g) and g.channels <= _MOST_STRIP_DEPTH

    def convolve(self, y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
        products = strips_cpu.Products(
            rows=g.outputs,
            columns=g.pixels,
            depth=g.channels,
            b_pitch=g.pixels,
            c_pitch=g.pixels,
            images=g.images,
            groups=g.groups,
        )
        strips_cpu.multiply(y, panels, x, products, accumulate=False, epilogue=epilogue)


class WinogradPlanes(DirectPlanes):
    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and winograd_cpu.fits(g)

    def convolve(self, y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
        winograd_cpu.convolve(y, x, panels, g, epilogue)

    def weight_gradient(self, dw: View, dy: View, x: View, g: Geometry) -> None:
        winograd_cpu.weight_gradient(dw, dy, x, g)


ALGORITHMS = (WinogradPlanes(), StripPlanes(), DirectPlanes())


def _convolve(y: View, x: View, panels: View, g: Geometry) -> None:
    algorithm = next(one for one in ALGORITHMS if one.suits(g, current()))
    algorithm.convolve(y, x, panels, g, NOTHING)


def _convolve_reversed(dx: View, dy: View, weights: View, g: Geometry) -> None:
    depth = g.channels * g.taps
    flipped = Matrix(
        rows=g.channels,
        channels=g.outputs,
        taps=g.taps,
        row_stride=g.taps,
        channel_stride=depth,
        groups=g.groups,
        group_stride=g.outputs * depth,
        flipped=True,
    )
    with flipped.packed(weights) as panels:
        _convolve(dx, dy, panels, g.reversed())


def _spread_over_taps(dx: View, dy: View, weights: View, g: Geometry) -> None:
    """A 1 x 1 convolution gives each tap a plane of its own, and those are then added up."""
    depth = g.channels * g.taps
    transposed = Matrix(
        rows=depth,
        channels=g.outputs,
        taps=1,
        row_stride=1,
        channel_stride=depth,
        groups=g.groups,
        group_stride=g.outputs * depth,
    )
    dx, dy = dx.reshape(g.images, -1), dy.reshape(g.images, -1)
    batch = even_piece(g.images, _COLUMN_FLOATS // (g.groups * depth * g.out_pixels))
    with transposed.packed(weights) as panels:
        for start in range(0, g.images, batch):
            images = min(batch, g.images - start)
            row = (1, g.out_pixels)
            pointwise = Geometry.of(
                images=images,
                groups=g.groups,
                channels=g.outputs,
                outputs=depth,
                size=row,
                out_size=row,
            )
            planes = g._replace(images=images, groups=g.groups * g.channels, channels=1, outputs=1)
            with scratch(images, g.groups * depth, g.out_pixels) as columns:
                _convolve(columns, dy[start:], panels, pointwise)
                gather_taps(dx[start:], columns, None, planes)


@contextlib.contextmanager
def _without_gaps(x: View, g: Geometry) -> Iterator[tuple[View, Geometry]]:
    """Copy out the pixels that a strided 1 x 1 convolution sees, or patches would hold them all."""
    if not (g.is_strided and _is_unpadded_1x1(g)):
        yield x, g
        return
    seen = x.reshape(-1, g.height, g.width)[:, :: g.stride_h, :: g.stride_w]
    with scratch(*seen.shape) as dense:
        assign(dense, seen)
        yield dense, g._replace(height=g.out_height, width=g.out_width, stride_h=1, stride_w=1)


def _is_unpadded_1x1(g: Geometry) -> bool:
    return g.taps == 1 and not (g.pad_h or g.pad_w)


def _reversing_pays(g: Geometry) -> bool:
    """The reversed convolution wastes work on padding, and on lanes if there are few channels."""
    if g.is_pointwise or g.is_strided:
        return g.is_pointwise
    work: float = g.pixels * round_up(g.channels, current_tiling().panel) * g.outputs
    if winograd_cpu.fits(g) and winograd_cpu.fits(g.reversed()):
        work *= _WINOGRAD_COST[g.kernel_h]
    return work <= g.out_pixels * g.channels * (g.outputs + _GATHER_COST)
