"""Plans and launches kernels_cl/conv/direct_cpu.cl."""

import functools
from typing import NamedTuple

from minicaffe.device import View
from minicaffe.ops.conv.algorithm import in_parts
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.gemm.tile_cpu import Tiling, current_tiling, panels_per_item, tiled_program
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div, even_piece, round_up

# The sizes of a work-item's private arrays. Together they stay well inside a core's L2 cache.
_PATCH = 24576  # floats. The array has twice that, for two channels of a very large window.
_BLOCK = 120  # pixels
_SUMS = 1152  # columns
_TAPS = 4096
_PROGRAM = tiled_program("direct_cpu.cl", PATCH=2 * _PATCH, BLOCK=_BLOCK, SUMS=_SUMS, TAPS=_TAPS)

_PANEL_BYTES = 12288  # of weights in one pass, which then stay in the L1 cache
_MOST_CHUNK_TAPS = 288  # whose gradients one work-item sums
_WIDEST_TILE = 8  # pixels


class Blocking(NamedTuple):
    """How a convolution is cut up. The kernel's struct explains the fields."""

    block_rows: int
    block_columns: int
    blocks_down: int
    blocks_across: int
    patch_rows: int
    patch_columns: int
    plane: int
    chunk: int = 0
    panels: int = 0
    ranges: int = 0
    ranges_outermost: bool = False


@functools.lru_cache(maxsize=4096)
def fits(g: Geometry) -> bool:
    """Say whether a channel of the patch for one tile fits in private memory."""
    return g.taps <= _TAPS and _blocks(g, 1, _WIDEST_TILE).plane <= _PATCH


def convolve(y: View, x: View, panels: View, g: Geometry, epilogue: Epilogue) -> None:
    g, plan, items = _plan_forward(g, current_tiling())
    _PROGRAM.launch("convolve", items, y, x, panels, g, plan, *epilogue.simple, group=1)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    g, plan, items, parts = _plan_weight_gradient(g, current_tiling())
    with in_parts(dw, parts) as target:
        _PROGRAM.launch("weight_gradient", items * parts, target, dy, x, g, plan, parts, group=1)


def _flattened(g: Geometry) -> Geometry:
    """Treat the planes of a plain 1 x 1 convolution as single rows, which fill whole tiles."""
    if not g.is_pointwise:
        return g
    return g._replace(height=1, width=g.pixels, out_height=1, out_width=g.pixels)


def _blocks(g: Geometry, rows: int, columns: int) -> Blocking:
    patch_rows = (rows - 1) * g.stride_h + (g.kernel_h - 1) * g.dilation_h + 1
    patch_columns = (columns - 1) * g.stride_w + (g.kernel_w - 1) * g.dilation_w + 1
    plane = (ceil_div(patch_rows * patch_columns, 16) | 1) * 16  # an odd number of cache lines
    return Blocking(
        block_rows=rows,
        block_columns=columns,
        blocks_down=ceil_div(g.out_height, rows),
        blocks_across=ceil_div(g.out_width, columns),
        patch_rows=patch_rows,
        patch_columns=patch_columns,
        plane=plane,
    )


def _choose_blocks(g: Geometry, tile: int) -> Blocking:
    """Take the largest blocks whose patch has room for a few channels."""
    for most in (_BLOCK, _BLOCK // 2, _BLOCK // 4, _BLOCK // 8, _WIDEST_TILE):
        if g.out_width <= most:
            blocks = _blocks(g, even_piece(g.out_height, most // g.out_width), g.out_width)
        else:
            blocks = _blocks(g, 1, even_piece(g.out_width, most, tile))
        if blocks.plane * min(g.channels, 4) <= _PATCH:
            return blocks
    # A few short rows may see far more of the input than the single row that `fits` has tried.
    return blocks if blocks.plane <= _PATCH else _blocks(g, 1, g.out_width)


@functools.lru_cache(maxsize=4096)
def _plan_forward(g: Geometry, tiling: Tiling) -> tuple[Geometry, Blocking, int]:
    """Return what the kernel is told, and the number of work-items."""
    g = _flattened(g)
    blocks = _choose_blocks(g, tiling.tile)
    depth = _PANEL_BYTES // (4 * tiling.panel)
    chunk = even_piece(g.channels, min(_PATCH // blocks.plane, depth // g.taps))
    jobs = g.images * g.groups * blocks.blocks_down * blocks.blocks_across
    panels = ceil_div(g.outputs, tiling.panel)
    room = _SUMS // round_up(blocks.block_rows * blocks.block_columns, tiling.tile)
    most = panels if chunk == g.channels else room  # only sums that await a chunk take room
    each = panels_per_item(panels, most, jobs, tiling.cores)
    ranges = ceil_div(panels, each)
    # Neighbouring work-items should share whichever is larger: the weights or the input.
    ranges_outermost = g.outputs * g.taps > g.images * g.pixels
    plan = blocks._replace(
        chunk=chunk, panels=each, ranges=ranges, ranges_outermost=ranges_outermost
    )
    return g, plan, jobs * ranges


@functools.lru_cache(maxsize=4096)
def _plan_weight_gradient(g: Geometry, tiling: Tiling) -> tuple[Geometry, Blocking, int, int]:
    """Return what the kernel is told, the work-items of one part, and the number of parts."""
    g = _flattened(g)
    blocks = _choose_blocks(g, _WIDEST_TILE)
    whole_channels = _PATCH // blocks.plane - (g.taps > 1)  # a chunk may begin within a channel
    most = min(max(whole_channels, 1) * g.taps, _MOST_CHUNK_TAPS)
    chunk = min(even_piece(g.channels * g.taps, most, tiling.tile), most)
    panels = ceil_div(g.outputs, tiling.panel)
    each = even_piece(panels, _SUMS // round_up(chunk, tiling.tile))
    ranges = ceil_div(panels, each)
    items = g.groups * ranges * ceil_div(g.channels * g.taps, chunk)
    jobs = g.images * blocks.blocks_down * blocks.blocks_across
    parts = 1 if items >= 6 * tiling.cores else min(jobs, tiling.cores)
    return g, blocks._replace(chunk=chunk, panels=each, ranges=ranges), items, parts
