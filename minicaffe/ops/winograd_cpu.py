"""Plans and launches kernels_cl/winograd_cpu.cl."""

import functools
from typing import NamedTuple

from minicaffe.device import Program, View, workspace
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.sizes import ceil_div, even_share, round_up
from minicaffe.ops.tile_cpu import Tiling, tiled_program, tiling

_POINTS = 36
_BLOCK = 72  # squares
_FLOATS_PER_CORE = 2**19  # of transformed squares in one launch, which then stay in the cache
_LEAST_CHANNELS = 8  # with fewer, the transforms cost more than they save
_PROGRAM = tiled_program("winograd_cpu.cl", TILE="(LANES == 8 ? 6 : 8)", BLOCK=_BLOCK)


class _Squares(NamedTuple):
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


def suits(g: Geometry) -> bool:
    """The image's size has no say, so that a new size compiles nothing."""
    is_plain = not g.is_strided and g.dilation_h == g.dilation_w == 1
    return is_plain and g.kernel_h == g.kernel_w in (3, 5) and g.channels >= _LEAST_CHANNELS


def forward(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    program, sizes = _PROGRAM.specialised(KERNEL=g.kernel_h), tiling()
    for s in _launches(g, g.channels, sizes):
        squares = _transformed(program, "columns", x, s, _inputs(g), is_gradient=False)
        items = s.jobs * ceil_div(g.outputs, sizes.panel)
        arguments = (y, squares, panels, s, _outputs(g), g.channels, *epilogue)
        program.launch("multiply_squares", items, *arguments, group=1)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    program, sizes = _PROGRAM.specialised(KERNEL=g.kernel_h), tiling()
    items = g.groups * ceil_div(g.outputs, sizes.panel) * ceil_div(g.channels, sizes.panel)
    for s in _launches(g, g.channels + g.outputs, sizes):
        squares = _transformed(program, "columns", x, s, _inputs(g), is_gradient=False)
        gradients = _transformed(program, "packed", dy, s, _outputs(g), is_gradient=True)
        arguments = (dw, gradients, squares, s, g.outputs, g.channels)
        program.launch("multiply_gradients", items, *arguments, group=1)


def _inputs(g: Geometry) -> tuple[int, ...]:
    return g.channels, g.height, g.width, g.pad_h, g.pad_w


def _outputs(g: Geometry) -> tuple[int, ...]:
    return g.outputs, g.out_height, g.out_width, 0, 0


def _transformed(
    program: Program, scratch: str, x: View, s: _Squares, planes: tuple[int, ...], is_gradient: bool
) -> View:
    channels, sizes = planes[0], tiling()
    squares = workspace(scratch, s.jobs * round_up(channels, sizes.panel) * _POINTS * s.pitch)
    items = s.jobs * ceil_div(channels, sizes.lanes)
    program.launch("transform_squares", items, squares, x, s, planes, is_gradient, group=1)
    return squares


@functools.lru_cache(maxsize=1024)
def _launches(g: Geometry, channels: int, tiling: Tiling) -> list[_Squares]:
    side, tile = 7 - g.kernel_h, 6 if tiling.lanes == 8 else 8
    down, across = ceil_div(g.out_height, side), ceil_div(g.out_width, side)
    total = g.images * down * across
    # Fewer blocks transform the filters less often, but each core should have equally many.
    panels = g.groups * ceil_div(g.outputs, tiling.panel)
    room = (
        tiling.cores * _FLOATS_PER_CORE // (_POINTS * g.groups * round_up(channels, tiling.panel))
    )
    each = even_share(total, max(room, 2 * _BLOCK), tile)

    def time_with(block: int) -> int:
        return ceil_div(ceil_div(each, block) * panels, tiling.cores) * (block + 6)

    block = min(range(tile, _BLOCK + 1, tile), key=time_with)
    # An odd pitch spreads the points over the cache's sets.
    return [
        _Squares(g.groups, down, across, first, min(each, total - first), block, block + 1)
        for first in range(0, total, each)
    ]
