"""Chooses among the CPU's matrix kernels, and launches those of kernels_cl/gemm_cpu.cl."""

import contextlib
import functools
from collections.abc import Iterator

from minicaffe.device import View, scratch
from minicaffe.ops import strips_cpu
from minicaffe.ops.epilogue import NOTHING, Epilogue
from minicaffe.ops.sizes import ceil_div, even_share, round_up
from minicaffe.ops.strided import spread
from minicaffe.ops.tile_cpu import Matrix, Tiling, panels_per_item, tiled_program, tiling

_BLOCK, _DEPTH, _SUMS = 42, 256, 768
_FEW_ROWS = 4
_STREAMS = 8
_PROGRAM = tiled_program("gemm_cpu.cl", BLOCK=_BLOCK, DEPTH=_DEPTH, SUMS=_SUMS, STREAMS=_STREAMS)


def gemm(c: View, a: View, b: View, accumulate: bool, epilogue: Epilogue) -> None:
    (rows, depth), columns = a.shape, b.shape[1]
    sizes = (rows, columns, depth, c.strides[0], b.strides[1])
    if b.strides[0] != 1:
        products = strips_cpu.Products(1, 1, rows, columns, depth, b.strides[0], c.strides[0])
        with _packed(a) as panels:
            strips_cpu.multiply(c, panels, b, products, accumulate, NOTHING)
        epilogue.apply(c, c)
        return
    with epilogue.simplified(c) as (c, epilogue):
        ending = (accumulate, *epilogue.simple)
        if rows <= _FEW_ROWS and a.strides[1] == 1:
            span, items, _ = spread(ceil_div(columns, _STREAMS), ceil_div(8192, depth))
            operands = (c, a, a.strides[0], b, sizes)
            _PROGRAM.launch("multiply_few_rows", items, *operands, span, *ending, group=1)
            return
        block, run, items = _plan(rows, columns, tiling())
        with _packed(a) as panels:
            _PROGRAM.launch("multiply", items, c, panels, b, sizes, block, run, *ending, group=1)


@contextlib.contextmanager
def _packed(a: View) -> Iterator[View]:
    (rows, depth), (row_stride, depth_stride) = a.shape, a.strides
    channels, taps = (1, depth) if depth_stride == 1 else (depth, 1)
    matrix = Matrix(1, rows, channels, taps, 0, row_stride, depth_stride)
    with scratch(*matrix.packed_shape) as panels:
        matrix.pack(panels, a)
        yield panels


@functools.lru_cache(maxsize=1024)
def _plan(rows: int, columns: int, tiling: Tiling) -> tuple[int, int, int]:
    """Return the columns and the panels that a work-item takes, and the number of work-items."""
    block = even_share(columns, _BLOCK, tiling.tile)
    blocks, panels = ceil_div(columns, block), ceil_div(rows, tiling.panel)
    run = panels_per_item(panels, _SUMS // round_up(block, tiling.tile), blocks, tiling.cores)
    return block, run, blocks * ceil_div(panels, run)
