"""Plans and launches kernels_cl/gemm/strips_cpu.cl."""

import functools
from typing import NamedTuple

from minicaffe.device import View
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Tiling, current_tiling, panels_per_item, tiled_program
from minicaffe.ops.pieces import ceil_div, even_piece

_COPY = 65536  # floats of b that a work-item holds, which stay in the L2 cache
_MOST_DEPTH, _MOST_COLUMNS = 256, 768  # of that copy
_PROGRAM = tiled_program("strips_cpu.cl", COPY=_COPY)


class Products(NamedTuple):
    """There is a b and a c for each image and group, and an a for each group."""

    rows: int
    columns: int
    depth: int
    b_pitch: int
    c_pitch: int
    images: int = 1
    groups: int = 1


class Strips(NamedTuple):
    """Products, and how they are cut up."""

    groups: int
    rows: int
    columns: int
    depth: int
    b_pitch: int
    c_pitch: int
    chunk: int  # rows of b that are copied at a time
    block: int  # columns of one work-item
    blocks: int
    panels: int  # of one work-item
    ranges: int  # of panels


def multiply(
    c: View, panels: View, b: View, sizes: Products, accumulate: bool, epilogue: Epilogue
) -> None:
    """`panels` is a, packed. The epilogue must be simple, and its channels are c's rows."""
    plan, items = _plan(sizes, current_tiling())
    arguments = (c, panels, b, plan, accumulate, *epilogue.simple)
    _PROGRAM.launch("multiply_strips", items, *arguments, group=1, strided=(c, b))


@functools.lru_cache(maxsize=4096)
def _plan(sizes: Products, tiling: Tiling) -> tuple[Strips, int]:
    strip = 3 * tiling.lanes
    chunk = even_piece(sizes.depth, _MOST_DEPTH)
    block = even_piece(sizes.columns, min(_COPY // chunk, _MOST_COLUMNS), strip)
    blocks, panels = ceil_div(sizes.columns, block), ceil_div(sizes.rows, tiling.panel)
    jobs = sizes.images * sizes.groups * blocks
    each = panels_per_item(panels, panels, jobs, tiling.cores)
    ranges = ceil_div(panels, each)
    strips = Strips(
        groups=sizes.groups,
        rows=sizes.rows,
        columns=sizes.columns,
        depth=sizes.depth,
        b_pitch=sizes.b_pitch,
        c_pitch=sizes.c_pitch,
        chunk=chunk,
        block=block,
        blocks=blocks,
        panels=each,
        ranges=ranges,
    )
    return strips, jobs * ranges
