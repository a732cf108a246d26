"""Plans and launches the kernels that are built on kernels_cl/include/winograd.cl."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from minicaffe.device import Program, View, scratch
from minicaffe.ops import channels_last_cpu
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Tiling, current_tiling, tiled_program
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div, even_piece, round_up

_POINTS = 36
_BLOCK = 72  # squares
_FLOATS_PER_CORE = 2**19  # of transformed squares in one launch, which then stay in the cache
_LEAST_CHANNELS = 8  # with fewer, the transforms cost more than they save
_WIDE_TILE = 8  # squares, with 16 lanes
_TRANSFORM_CYCLES = 150  # for one vector of a square's channels
_DENSE = tiled_program("winograd_cpu.cl", _WIDE_TILE, BLOCK=_BLOCK)
_PIXELS = tiled_program("winograd_pixels_cpu.cl", _WIDE_TILE, BLOCK=_BLOCK)


class SquareRange(NamedTuple):
    """The squares of 6 x 6 inputs that one launch takes, as winograd.cl explains."""

    groups: int
    down: int  # squares of one image
    across: int
    first: int
    squares: int
    block: int  # squares of one work-item
    pitch: int  # from one point to the next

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
    has_gaps = g.is_strided or g.dilation_h > 1 or g.dilation_w > 1
    has_transform = (g.kernel_h, g.kernel_w) in ((3, 3), (5, 5))
    return has_transform and not has_gaps and g.channels >= _LEAST_CHANNELS


def convolve(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    program, tiling = _DENSE.specialised(KERNEL=g.kernel_h), current_tiling()
    for s in _launches(g, g.channels, tiling):
        with _transformed(program, x, s, _inputs(g), is_gradient=False) as squares:
            items = s.jobs * ceil_div(g.outputs, tiling.panel)
            arguments = (y, squares, panels, s, _outputs(g), g.channels, *epilogue.simple)
            program.launch("multiply_squares", items, *arguments, group=1)


def convolve_pixels(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    program, tiling = _PIXELS.specialised(KERNEL=g.kernel_h), current_tiling()
    ending, strided = channels_last_cpu.ending(y, epilogue), (y, *epilogue.sides)
    for s in _launches(g, g.channels, tiling):
        cycles = _TRANSFORM_CYCLES * s.squares * g.groups * ceil_div(g.channels, tiling.lanes)
        span = ceil_div(s.squares, channels_last_cpu.items_for(cycles, tiling.cores))
        with _room_for(s, g.channels) as squares:
            items, inputs = ceil_div(s.squares, span), (squares, x, x.pitch, s, _inputs(g), span)
            program.launch("transform_pixels", items, *inputs, group=1, strided=(x,))
            arguments = (squares, panels, s, _outputs(g), g.channels, *ending)
            items = s.jobs * ceil_div(g.outputs, tiling.panel)
            program.launch("multiply_pixels", items, *arguments, group=1, strided=strided)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    program, tiling = _DENSE.specialised(KERNEL=g.kernel_h), current_tiling()
    items = g.groups * ceil_div(g.outputs, tiling.panel) * ceil_div(g.channels, tiling.panel)
    for s in _launches(g, g.channels + g.outputs, tiling):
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
    return scratch(s.jobs * round_up(channels, current_tiling().panel) * _POINTS * s.pitch)


@contextlib.contextmanager
def _transformed(
    program: Program, x: View, s: SquareRange, planes: Planes, is_gradient: bool
) -> Iterator[View]:
    items = s.jobs * ceil_div(planes.channels, current_tiling().lanes)
    with _room_for(s, planes.channels) as squares:
        program.launch("transform_squares", items, squares, x, s, planes, is_gradient, group=1)
        yield squares


@functools.lru_cache(maxsize=1024)
def _launches(g: Geometry, channels: int, tiling: Tiling) -> list[SquareRange]:
    """Cut the squares into ranges whose `channels`, once transformed, stay in the cache."""
    side, tile = 7 - g.kernel_h, tiling._replace(wide_tile=_WIDE_TILE).tile
    down, across = ceil_div(g.out_height, side), ceil_div(g.out_width, side)
    total = g.images * down * across
    square_floats = _POINTS * g.groups * round_up(channels, tiling.panel)
    room = tiling.cores * _FLOATS_PER_CORE // square_floats
    each = even_piece(total, max(room, 2 * _BLOCK), tile)
    panels = g.groups * ceil_div(g.outputs, tiling.panel)

    def time_with(block: int) -> int:
        """Fewer blocks transform the filters less often, but each core should have as many."""
        return ceil_div(ceil_div(each, block) * panels, tiling.cores) * (block + 6)

    block = min(range(tile, _BLOCK + 1, tile), key=time_with)
    return [
        SquareRange(
            g.groups,
            down,
            across,
            first,
            squares=min(each, total - first),
            block=block,
            pitch=block + 1,  # an odd one spreads the points over the cache's sets
        )
        for first in range(0, total, each)
    ]
