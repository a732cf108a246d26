"""What the CPU's ops on channels-last views share. See kernels_cl/include/channels_last_cpu.cl."""

import functools
from typing import Any, NamedTuple

from minicaffe.device import View
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Tiling, tiled_program
from minicaffe.ops.pieces import ceil_div, round_up

PROGRAM = tiled_program("pixels_cpu.cl")
_CYCLES_PER_ITEM = 30000  # waking a core costs about as many
_ITEMS_PER_CORE = 4  # so that a core that is late or slow holds up few


def ending(y: View | None, epilogue: Epilogue) -> tuple[Any, ...]:
    """Return the arguments for `ENDING`."""
    views = (y, epilogue.residual, epilogue.scaled, epilogue.raw)
    return y, tuple([view.pitch if view else 0 for view in views]), *epilogue


def items_for(cycles: float, cores: int) -> int:
    """Return how many work-items a job is worth. A tiny one stays on one core."""
    items = min(int(cycles // _CYCLES_PER_ITEM), _ITEMS_PER_CORE * cores)
    return items - items % cores if items > cores else max(items, 1)


class Portion(NamedTuple):
    """What a work-item takes."""

    pixels: int
    panels: int
    ranges: int  # of panels


class Staging(NamedTuple):
    """The room in which a work-item lays out a convolution's input."""

    block: int  # pixels
    row: int
    floats: int


@functools.lru_cache(maxsize=4096)
def apportion(
    pixels: int, panels: int, items: int, least_pixels: int, tiling: Tiling
) -> tuple[Portion, int]:
    """Cut work into about `items` pieces, by pixels as far as those go. Return their number too."""
    cuts = min(max(pixels // least_pixels, 1), items)
    cuts -= cuts % tiling.cores if cuts > tiling.cores else 0
    each = round_up(ceil_div(pixels, cuts), tiling.tile)
    run = ceil_div(panels, max(items // cuts, 1))
    portion = Portion(pixels=each, panels=run, ranges=ceil_div(panels, run))
    return portion, ceil_div(pixels, each) * portion.ranges
