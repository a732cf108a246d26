"""Plans and launches the kernels that are built on kernels_cl/include/winograd.cl."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from minicaffe.device import Program, View, scratch
from minicaffe.ops import channels_last_cpu
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Tiling, tiled_program, tiling
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div, even_piece, round_up

_POINTS = 36
_BLOCK = 72  # squares
_FLOATS_PER_CORE = 2**19  # of transformed squares in one launch, which then stay in the cache
_LEAST_CHANNELS = 8  # with fewer, the transforms cost more than they save
_DENSE, _PIXELS = (
    tiled_program(file, TILE="(LANES == 8 ? 6 : 8)", BLOCK=_BLOCK)
    for file in ("winograd_cpu.cl", "winograd_pixels_cpu.cl")
)


class SquareRange(NamedTuple):
    """The squares of 6 x 6 inputs that one launch takes, as winograd.cl explains."""

    groups: int
    down: int
    across: int
    first: int
    squares: int
    block: int
    pitch: int

    @property
    def jobs(self) -> int:
        return ceil_div(self.squares, self.block) * self.groups


class Planes(NamedTuple):
    channels: int  # per group
    height: int
    width: int
    pad_h: int = 0
    pad_w: int = 0


def fits(g: Geometry) -> bool:
    is_plain = not g.is_strided and g.dilation_h == g.dilation_w == 1
    return is_plain and g.kernel_h == g.kernel_w in (3, 5) and g.channels >= _LEAST_CHANNELS


def convolve(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    program, sizes = _DENSE.specialised(KERNEL=g.kernel_h), tiling()
    for s in _launches(g, g.channels, sizes):
        with _transformed(program, x, s, _inputs(g), is_gradient=False) as squares:
            items = s.jobs * ceil_div(g.outputs, sizes.panel)
            arguments = (y, squares, panels, s, _outputs(g), g.channels, *epilogue.simple)
            program.launch("multiply_squares", items, *arguments, group=1)


def convolve_pixels(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    program, sizes = _PIXELS.specialised(KERNEL=g.kernel_h), tiling()
    ending, strided = channels_last_cpu.ending(y, epilogue), (y, *epilogue.sides)
    for s in _launches(g, g.channels, sizes):
        cycles = 150 * s.squares * g.groups * ceil_div(g.channels, sizes.lanes)
        span = ceil_div(s.squares, channels_last_cpu.items_for(cycles, sizes.cores))
        with _room_for(s, g.channels) as squares:
            items, inputs = ceil_div(s.squares, span), (squares, x, x.pitch, s, _inputs(g), span)
            program.launch("transform_pixels", items, *inputs, group=1, strided=(x,))
            arguments = (squares, panels, s, _outputs(g), g.channels, *ending)
            items = s.jobs * ceil_div(g.outputs, sizes.panel)
            program.launch("multiply_pixels", items, *arguments, group=1, strided=strided)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    program, sizes = _DENSE.specialised(KERNEL=g.kernel_h), tiling()
    items = g.groups * ceil_div(g.outputs, sizes.panel) * ceil_div(g.channels, sizes.panel)
    for s in _launches(g, g.channels + g.outputs, sizes):
        with (
            _transformed(program, x, s, _inputs(g), is_gradient=False) as squares,
            _transformed(program, dy, s, _outputs(g), is_gradient=True) as gradients,
        ):
            arguments = (dw, gradients, squares, s, g.outputs, g.channels)
            program.launch("multiply_gradients", items, *arguments, group=1)


@functools.lru_cache(maxsize=1024)
def _inputs(g: Geometry) -> Planes:
    return Planes(g.channels, g.height, g.width, g.pad_h, g.pad_w)


@functools.lru_cache(maxsize=1024)
def _outputs(g: Geometry) -> Planes:
    return Planes(channels=g.outputs, height=g.out_height, width=g.out_width)


def _room_for(s: SquareRange, channels: int) -> contextlib.AbstractContextManager[View]:
    return scratch(s.jobs * round_up(channels, tiling().panel) * _POINTS * s.pitch)


@contextlib.contextmanager
def _transformed(
    program: Program, x: View, s: SquareRange, planes: Planes, is_gradient: bool
) -> Iterator[View]:
    items = s.jobs * ceil_div(planes.channels, tiling().lanes)
    with _room_for(s, planes.channels) as squares:
        program.launch("transform_squares", items, squares, x, s, planes, is_gradient, group=1)
        yield squares


@functools.lru_cache(maxsize=1024)
def _launches(g: Geometry, channels: int, tiling: Tiling) -> list[SquareRange]:
    side, tile = 7 - g.kernel_h, 6 if tiling.lanes == 8 else 8
    down, across = ceil_div(g.out_height, side), ceil_div(g.out_width, side)
    total = g.images * down * across
    # Fewer blocks transform the filters less often, but each core should have equally many.
    panels = g.groups * ceil_div(g.outputs, tiling.panel)
    room = (
        tiling.cores * _FLOATS_PER_CORE // (_POINTS * g.groups * round_up(channels, tiling.panel))
    )
    each = even_piece(total, max(room, 2 * _BLOCK), tile)

    def time_with(block: int) -> int:
        return ceil_div(ceil_div(each, block) * panels, tiling.cores) * (block + 6)

    block = min(range(tile, _BLOCK + 1, tile), key=time_with)
    # An odd pitch spreads the points over the cache's sets.
    return [
        SquareRange(
            g.groups,
            down,
            across,
            first,
            squares=min(each, total - first),
            block=block,
            pitch=block + 1,
        )
        for first in range(0, total, each)
    ]
