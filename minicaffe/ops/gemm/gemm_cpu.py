"""Chooses among the CPU's matrix kernels, and launches those of kernels_cl/gemm/gemm_cpu.cl."""

import contextlib
import functools
from collections.abc import Iterator
from typing import NamedTuple

from minicaffe.device import View, scratch
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.gemm import strips_cpu
from minicaffe.ops.gemm.tile_cpu import (
    Matrix,
    Tiling,
    current_tiling,
    panels_per_item,
    tiled_program,
)
from minicaffe.ops.pieces import ceil_div, even_piece, round_up
from minicaffe.ops.strided import spread

# The sizes of a work-item's private arrays.
_BLOCK, _DEPTH = 42, 256  # the columns and rows of its copy of b
_SUMS = 768  # columns of a panel
_FEW_ROWS = 4  # for which a is not worth packing
_STREAMS = 8  # columns of b that are then read side by side
_PROGRAM = tiled_program("gemm_cpu.cl", BLOCK=_BLOCK, DEPTH=_DEPTH, SUMS=_SUMS, STREAMS=_STREAMS)


class GemmSizes(NamedTuple):
    rows: int
    columns: int
    depth: int
    c_pitch: int
    b_column_stride: int


def gemm(c: View, a: View, b: View, accumulate: bool, epilogue: Epilogue) -> None:
    (rows, depth), columns = a.shape, b.shape[1]
    c_pitch, (b_pitch, b_column_stride) = c.strides[0], b.strides
    if b_pitch != 1:  # then b's rows are contiguous, and lanes can run along them
        products = strips_cpu.Products(rows, columns, depth, b_pitch, c_pitch)
        with _packed(a) as panels:
            strips_cpu.multiply(c, panels, b, products, accumulate, NOTHING)
        epilogue.apply(c, c)  # the strips' own would take rows for channels
        return
    sizes = GemmSizes(rows, columns, depth, c_pitch, b_column_stride)
    multiply = _multiply_few_rows if rows <= _FEW_ROWS and a.strides[1] == 1 else _multiply_tiles
    with epilogue.simplified(c) as (target, simple):
        multiply(target, a, b, sizes, accumulate, simple)


def _multiply_few_rows(
    c: View, a: View, b: View, sizes: GemmSizes, accumulate: bool, epilogue: Epilogue
) -> None:
    span, items, _ = spread(ceil_div(sizes.columns, _STREAMS), ceil_div(8192, sizes.depth))
    arguments = (c, a, a.strides[0], b, sizes, span, accumulate, *epilogue.simple)
    _PROGRAM.launch("multiply_few_rows", items, *arguments, group=1, strided=(c, a, b))


def _multiply_tiles(
    c: View, a: View, b: View, sizes: GemmSizes, accumulate: bool, epilogue: Epilogue
) -> None:
    block, item_panels, items = _plan(sizes.rows, sizes.columns, current_tiling())
    with _packed(a) as panels:
        arguments = (c, panels, b, sizes, block, item_panels, accumulate, *epilogue.simple)
        _PROGRAM.launch("multiply_tiles", items, *arguments, group=1, strided=(c, b))


@contextlib.contextmanager
def _packed(a: View) -> Iterator[View]:
    (rows, depth), (row_stride, channel_stride) = a.shape, a.strides
    channels, taps = (1, depth) if channel_stride == 1 else (depth, 1)
    matrix = Matrix(rows, channels, taps, row_stride, channel_stride)
    with scratch(*matrix.packed_shape) as panels:
        matrix.pack(panels, a)
        yield panels


@functools.lru_cache(maxsize=1024)
def _plan(rows: int, columns: int, tiling: Tiling) -> tuple[int, int, int]:
    """Return the columns and the panels that a work-item takes, and the number of work-items."""
    block = even_piece(columns, _BLOCK, tiling.tile)
    blocks, panels = ceil_div(columns, block), ceil_div(rows, tiling.panel)
    each = panels_per_item(panels, _SUMS // round_up(block, tiling.tile), blocks, tiling.cores)
    return block, each, blocks * ceil_div(panels, each)
