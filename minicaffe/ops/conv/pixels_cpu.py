"""The CPU's convolutions of channels-last blobs. They run forward only."""

import contextlib
import functools
from typing import NamedTuple

from minicaffe.device import Device, View, scratch
from minicaffe.ops.channels_last_cpu import PROGRAM, Portion, Staging, apportion, ending, items_for
from minicaffe.ops.channelwise_cpu import Channelwise, Kind, Prologue
from minicaffe.ops.conv import winograd_cpu
from minicaffe.ops.conv.algorithm import Algorithm
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Matrix, Tiling, current_tiling
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div, even_piece, round_up
from minicaffe.plan.traits import Layout

_LEAST_GROUPS = 4  # of a depthwise convolution. With fewer, lanes along the rows do better.
_MOST_PLANES = 7  # that are read as they lie, as an image's are
_MOST_ROW_FLOATS = 2**20  # that a block stages of such planes, with the gaps between its taps
_ROW_TILES = 32  # in such a block
_MOST_DEPTH = 2**16  # floats in a window
_CACHED_WEIGHTS = 2**15  # floats that stay in the L2 cache from one block to the next
_BLOCK_FLOATS = 2**16  # of a block's input, which stays there from one panel to the next
_LEAST_PIXELS = 48  # that are worth reading weights from further away
_MOST_PIXELS = 192  # of a block, with such weights
_COPY_CYCLES = 0.25  # to stage one float of a window


class DepthwisePixels(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and g.is_depthwise and g.groups >= _LEAST_GROUPS

    def layout(self, g: Geometry) -> Layout:
        return Layout.PIXELS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        Channelwise(Kind.DEPTHWISE, g, weights, epilogue).run(y, x)


class WinogradPixels(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and winograd_cpu.fits(g)

    def layout(self, g: Geometry) -> Layout:
        return Layout.PIXELS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        with Matrix.of_filters(g).packed(weights) as panels:
            winograd_cpu.convolve_pixels(y, x, panels, g, epilogue)


class StagedPixels(Algorithm):
    def suits(self, g: Geometry, device: Device) -> bool:
        return device.cpu_kernels and not g.is_depthwise and _window(g) <= _MOST_DEPTH

    def layout(self, g: Geometry) -> Layout:
        planes, length = g.groups * g.channels, _reach(g, _ROW_TILES * current_tiling().tile)
        reads_planes = planes <= _MOST_PLANES and planes * g.kernel_h * length <= _MOST_ROW_FLOATS
        return Layout.INTO_PIXELS if reads_planes else Layout.PIXELS

    def forward(self, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue) -> None:
        from_planes = not x.pitch
        copies_windows = not (from_planes or g.is_pointwise)
        staging_cycles = _COPY_CYCLES * _window(g) if copies_windows else 0
        plan = _plan(g, current_tiling(), staging_cycles, from_planes)
        with (
            Matrix.of_filters(g, by_tap=not from_planes).packed(weights) as panels,
            plan.stage(wanted=from_planes or copies_windows) as stage,
        ):
            inputs = (plan.portion, plan.staging, stage, x, x.pitch or 0, panels, g)
            arguments, strided = (*inputs, *ending(y, epilogue)), (x, y, *epilogue.sides)
            PROGRAM.launch("convolve_pixels", plan.items, *arguments, group=1, strided=strided)


ALGORITHMS = (DepthwisePixels(), WinogradPixels(), StagedPixels())


def forward_after(
    prologue: Prologue, y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue
) -> None:
    """Run a plain 1 x 1 convolution on what `prologue` makes of x, while that is in the cache."""
    if not y.count:
        return
    work, between = prologue
    plan = _plan(g, current_tiling(), work.cycles / (g.images * g.pixels), from_planes=False)
    if plan.portion.ranges > 1:  # too few pixels: each range of panels would repeat the prologue
        with scratch(g.images, g.height, g.width, g.groups * g.channels) as room:
            between = between or room.transpose((0, 3, 1, 2))
            work.run(between, x)
            StagedPixels().forward(y, between, weights, g, epilogue)
        return
    with (
        work.arguments(between, x) as first,
        Matrix.of_filters(g).packed(weights) as panels,
        plan.stage(wanted=between is None) as stage,
    ):
        arguments = (plan.portion, plan.staging, stage, *first, panels, g, *ending(y, epilogue))
        strided = (x, between, *work.epilogue.sides, y, *epilogue.sides)
        PROGRAM.launch("channelwise_pixels", plan.items, *arguments, group=1, strided=strided)


class _Plan(NamedTuple):
    items: int
    portion: Portion
    staging: Staging

    def stage(self, wanted: bool) -> contextlib.AbstractContextManager[View | None]:
        return scratch(self.items, self.staging.floats) if wanted else contextlib.nullcontext()


def _window(g: Geometry) -> int:
    """Count the floats that one output pixel sees."""
    return g.groups * g.channels * g.taps


def _reach(g: Geometry, pixels: int) -> int:
    """Count the input columns from the first to the last that some neighbouring outputs see."""
    return (pixels - 1) * g.stride_w + (g.kernel_w - 1) * g.dilation_w + 1


@functools.lru_cache(maxsize=4096)
def _plan(g: Geometry, tiling: Tiling, staging_cycles: float, from_planes: bool) -> _Plan:
    """`staging_cycles` are those of one pixel. `from_planes` says that the input is dense."""
    pixels, panels = g.images * g.out_pixels, g.groups * ceil_div(g.outputs, tiling.panel)
    depth, window = g.channels * g.taps, _window(g)
    wanted = items_for(pixels * (panels * (depth + 6) + staging_cycles), tiling.cores)
    weights_stay = panels * tiling.panel * depth <= _CACHED_WEIGHTS
    least = tiling.tile if weights_stay else _LEAST_PIXELS
    if staging_cycles and not weights_stay:  # ranges of panels would each stage the same pixels
        wanted = min(wanted, max(pixels // least // tiling.cores, 1) * tiling.cores)
    portion, items = apportion(pixels, panels, wanted, least, tiling)
    if from_planes:
        block = even_piece(g.out_width, _ROW_TILES * tiling.tile, tiling.tile)
        length = _reach(g, block) + tiling.lanes
        rows = g.groups * g.channels * g.kernel_h
    else:
        cached = min(max(_BLOCK_FLOATS // window, _LEAST_PIXELS), _MOST_PIXELS)
        most = 8 * tiling.tile if weights_stay else cached
        rows = block = even_piece(portion.pixels, most, tiling.tile)
        length = window
    row = round_up(length, tiling.panel)
    row += tiling.panel * (row % 256 == 0)  # or the rows would crowd a few sets of the cache
    return _Plan(items, portion, Staging(block=block, row=row, floats=rows * row + tiling.panel))
