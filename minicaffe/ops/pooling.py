"""Maximum and average pooling. In the Geometry each channel is a group of its own."""

from minicaffe.device import Program, View, current
from minicaffe.ops import row_walk
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import scale
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.reduce import total
from minicaffe.ops.strided import spread

_PROGRAM = Program("pooling.cl")


def max_pool(y: View, winners: View | None, x: View, g: Geometry) -> None:
    """`winners` gets each maximum's place within its plane, as the bits of an int."""
    if winners is None:
        row_walk.walk(_PROGRAM, "max_pool", g, _outputs(g), y, x)
    else:
        row_walk.walk(_PROGRAM, "max_pool_with_winners", g, _outputs(g), y, winners, x)


def max_pool_gradient(dx: View, dy: View, winners: View, g: Geometry) -> None:
    if not current().cpu_kernels:
        row_walk.walk(_PROGRAM, "max_pool_gradient", g, _inputs(g), dx, dy, winners)
        return
    span, items, _ = spread(g.images * g.groups, ceil_div(8192, g.pixels))
    row_walk.for_window(_PROGRAM, g).launch(
        "max_pool_gradient", items, span, g, dx, dy, winners, group=1
    )


def average_pool(y: View, x: View, g: Geometry, of_squares: bool = False) -> None:
    if _is_global(g) and not of_squares:
        total(y.reshape(y.count, 1), scale=1 / g.pixels, x=x.reshape(y.count, g.pixels))
    else:
        row_walk.walk(_PROGRAM, "average_pool", g, _outputs(g), y, x, of_squares)


def average_pool_gradient(dx: View, dy: View, g: Geometry) -> None:
    if _is_global(g):
        scale(dx.reshape(dy.count, g.pixels), dy.reshape(dy.count, 1), 1 / g.pixels)
    else:
        row_walk.walk(_PROGRAM, "average_pool_gradient", g, _inputs(g), dx, dy)


def _is_global(g: Geometry) -> bool:
    return (g.kernel_h, g.kernel_w, g.pad_h, g.pad_w) == (g.height, g.width, 0, 0)


def _inputs(g: Geometry) -> tuple[int, int, int]:
    return g.images * g.groups, g.height, g.width


def _outputs(g: Geometry) -> tuple[int, int, int]:
    return g.images * g.groups, g.out_height, g.out_width
