"""Chooses among the CPU's convolutions, and plans the direct one of kernels_cl/conv_cpu.cl."""

import functools
from typing import NamedTuple

from minicaffe.device import View, packed, workspace
from minicaffe.ops import depthwise, strips_cpu, winograd_cpu
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import assign
from minicaffe.ops.reduce import total
from minicaffe.ops.sizes import ceil_div, even_share, round_up
from minicaffe.ops.tile_cpu import Matrix, Tiling, panels_per_item, tiled_program, tiling

# The sizes of a work-item's private arrays. Together they stay well inside a core's L2 cache.
_PATCH = 24576  # floats
_BLOCK = 120  # pixels
_SUMS = 1152  # columns
_TAPS = 4096
_PROGRAM = tiled_program("conv_cpu.cl", PATCH=_PATCH, BLOCK=_BLOCK, SUMS=_SUMS, TAPS=_TAPS)

_PANEL_BYTES = 12288  # of weights in one pass, which then stay in the L1 cache
_MOST_STRIP_DEPTH = 256  # deeper layers have planes too small to fill the strips
_COLUMN_FLOATS = 2**22  # of scratch for a strided data gradient, unless one image needs more


class _Blocks(NamedTuple):
    block_rows: int
    block_columns: int
    blocks_down: int
    blocks_across: int
    patch_rows: int
    patch_columns: int
    plane: int


@functools.lru_cache(maxsize=4096)
def suits(g: Geometry) -> bool:
    """Say whether two channels of the patch for one tile fit in private memory."""
    return g.taps <= _TAPS and 2 * _blocks(g, 1, 8).plane <= _PATCH


def uses_strips(g: Geometry) -> bool:
    return _is_pointwise(g) and g.channels <= _MOST_STRIP_DEPTH


def forward(
    y: View, x: View, weights: View, g: Geometry, epilogue: Epilogue, linear: View | None = None
) -> None:
    """Only a geometry that `uses_strips` takes `linear`."""
    depth = g.channels * g.taps
    matrix = Matrix(g.groups, g.outputs, 1, depth, g.outputs * depth, depth, 0)
    _convolve(y, *_without_gaps(x, g), _pack(weights, matrix), epilogue, linear)


def data_gradient(dx: View, dy: View, weights: View, g: Geometry) -> None:
    depth = g.channels * g.taps
    if _runs_backward_directly(g, tiling()):
        flipped = Matrix(
            g.groups, g.channels, g.outputs, g.taps, g.outputs * depth, g.taps, depth, True
        )
        _convolve(dx, dy, _reversed(g), _pack(weights, flipped), Epilogue())
        return
    # A 1 x 1 convolution gives each tap a plane of its own, and those are then added up.
    panels = _pack(weights, Matrix(g.groups, depth, g.outputs, 1, g.outputs * depth, 1, depth))
    dx, dy = dx.reshape(g.images, -1), dy.reshape(g.images, -1)
    batch = even_share(g.images, _COLUMN_FLOATS // (g.groups * depth * g.out_pixels))
    for start in range(0, g.images, batch):
        images = min(batch, g.images - start)
        columns = workspace("columns", images, g.groups * depth, g.out_pixels)
        spread = Geometry(
            images, g.groups, g.outputs, 1, g.out_pixels, depth, 1, g.out_pixels, 1, 1
        )
        _convolve(columns, dy[start:], spread, panels, Epilogue())
        planes = g._replace(images=images, groups=g.groups * g.channels, channels=1, outputs=1)
        depthwise.data_gradient(dx[start:], columns, None, planes)


def weight_gradient(dw: View, dy: View, x: View, g: Geometry) -> None:
    if winograd_cpu.suits(g):
        winograd_cpu.weight_gradient(dw, dy, x, g)
        return
    x, g = _without_gaps(x, g)
    g, plan, items, parts = _plan_weight_gradient(g, tiling())
    target = dw if parts == 1 else workspace("columns", parts, dw.count)
    _PROGRAM.launch("weight_gradient", items * parts, target, dy, x, g, plan, parts, group=1)
    if parts > 1:
        total(dw.reshape(-1), accumulate=True, x=target)


def _pack(weights: View, matrix: Matrix) -> View:
    shape = matrix.packed_shape(tiling())
    return packed(weights, matrix, shape, lambda target: matrix.pack(_PROGRAM, target, weights))


def _convolve(
    y: View, x: View, g: Geometry, panels: View, epilogue: Epilogue, linear: View | None = None
) -> None:
    if winograd_cpu.suits(g):
        winograd_cpu.forward(y, x, panels, g, epilogue)
    elif uses_strips(g):
        sizes = (g.images, g.groups, g.outputs, g.pixels, g.channels, g.pixels, g.pixels)
        strips_cpu.multiply(y, panels, x, strips_cpu.Products(*sizes), False, epilogue, linear)
    else:
        g, plan, items = _plan_forward(g, tiling())
        _PROGRAM.launch("convolve", items, y, x, panels, g, plan, *epilogue, group=1)


def _is_pointwise(g: Geometry) -> bool:
    return g.taps == 1 and not (g.is_strided or g.pad_h or g.pad_w)


def _without_gaps(x: View, g: Geometry) -> tuple[View, Geometry]:
    """Copy out the pixels that a strided 1 x 1 convolution sees, or patches would hold them all."""
    if g.taps > 1 or not g.is_strided or g.pad_h or g.pad_w:
        return x, g
    seen = x.reshape(-1, g.height, g.width)[:, :: g.stride_h, :: g.stride_w]
    dense = workspace("subsampled", *seen.shape)
    assign(dense, seen)
    return dense, g._replace(height=g.out_height, width=g.out_width, stride_h=1, stride_w=1)


def _reversed(g: Geometry) -> Geometry:
    """Return the convolution of dy with flipped filters that gives dx, for a stride of 1."""
    return g._replace(
        channels=g.outputs,
        height=g.out_height,
        width=g.out_width,
        outputs=g.channels,
        out_height=g.height,
        out_width=g.width,
        pad_h=g.dilation_h * (g.kernel_h - 1) - g.pad_h,
        pad_w=g.dilation_w * (g.kernel_w - 1) - g.pad_w,
    )


def _runs_backward_directly(g: Geometry, tiling: Tiling) -> bool:
    """The reversed convolution wastes work on padding, and on lanes if there are few channels."""
    if _is_pointwise(g) or (winograd_cpu.suits(g) and winograd_cpu.suits(_reversed(g))):
        return True
    work = g.pixels * round_up(g.channels, tiling.panel) * g.outputs
    return not g.is_strided and work <= g.out_pixels * g.channels * (g.outputs + 32)


def _flattened(g: Geometry) -> Geometry:
    """Treat the planes of a plain 1 x 1 convolution as single rows, which fill whole tiles."""
    if not _is_pointwise(g):
        return g
    return g._replace(height=1, width=g.pixels, out_height=1, out_width=g.pixels)


def _blocks(g: Geometry, rows: int, columns: int) -> _Blocks:
    patch_rows = (rows - 1) * g.stride_h + (g.kernel_h - 1) * g.dilation_h + 1
    patch_columns = (columns - 1) * g.stride_w + (g.kernel_w - 1) * g.dilation_w + 1
    plane = (ceil_div(patch_rows * patch_columns, 16) | 1) * 16  # an odd number of cache lines
    down, across = ceil_div(g.out_height, rows), ceil_div(g.out_width, columns)
    return _Blocks(rows, columns, down, across, patch_rows, patch_columns, plane)


def _choose_blocks(g: Geometry, tile: int) -> _Blocks:
    """Take the largest blocks whose patch has room for a few channels."""
    most = _BLOCK
    while True:
        if g.out_width <= most:
            blocks = _blocks(g, even_share(g.out_height, most // g.out_width), g.out_width)
        else:
            blocks = _blocks(g, 1, even_share(g.out_width, most, tile))
        if blocks.plane * min(g.channels, 4) <= _PATCH or most <= 8:
            return blocks
        most = max(most // 2, 8)


@functools.lru_cache(maxsize=4096)
def _plan_forward(g: Geometry, tiling: Tiling) -> tuple[Geometry, tuple[int, ...], int]:
    g = _flattened(g)
    blocks = _choose_blocks(g, tiling.tile)
    depth = _PANEL_BYTES // (4 * tiling.panel)
    chunk = even_share(g.channels, min(_PATCH // blocks.plane, depth // g.taps))
    jobs = g.images * g.groups * blocks.blocks_down * blocks.blocks_across
    panels = ceil_div(g.outputs, tiling.panel)
    room = _SUMS // round_up(blocks.block_rows * blocks.block_columns, tiling.tile)
    run = panels_per_item(panels, panels if chunk == g.channels else room, jobs, tiling.cores)
    ranges = ceil_div(panels, run)
    # Neighbouring work-items should share whichever is larger: the weights or the input.
    ranges_outermost = g.outputs * g.taps > g.images * g.pixels
    return g, (*blocks, chunk, run, ranges, ranges_outermost), jobs * ranges


@functools.lru_cache(maxsize=4096)
def _plan_weight_gradient(
    g: Geometry, tiling: Tiling
) -> tuple[Geometry, tuple[int, ...], int, int]:
    g = _flattened(g)
    blocks = _choose_blocks(g, 8)
    whole_channels = _PATCH // blocks.plane - (g.taps > 1)  # a chunk may begin within a channel
    most = min(max(whole_channels, 1) * g.taps, 288)
    chunk = min(even_share(g.channels * g.taps, most, tiling.tile), most)
    panels = ceil_div(g.outputs, tiling.panel)
    run = even_share(panels, _SUMS // round_up(chunk, tiling.tile))
    ranges = ceil_div(panels, run)
    items = g.groups * ranges * ceil_div(g.channels * g.taps, chunk)
    jobs = g.images * blocks.blocks_down * blocks.blocks_across
    parts = 1 if items >= 6 * tiling.cores else min(jobs, tiling.cores)
    return g, (*blocks, chunk, run, ranges, False), items, parts
