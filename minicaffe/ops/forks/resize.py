"""Bilinear resizing, and the undoing of max pooling. Views are planes x height x width."""

from typing import Any, NamedTuple

from minicaffe.device import Fault, Program, View, current
from minicaffe.ops.map import assign
from minicaffe.ops.strided import spread

_PROGRAM = Program("resize.cl")


class ResizeSizes(NamedTuple):
    planes: int
    plane_step: int
    row_step: int
    height: int
    width: int
    out_height: int
    out_width: int


def interpolate(y: View, x: View) -> None:
    """Resize x to y, with their corners aligned. x may be a crop of larger planes."""
    span, items, group = spread(y.count, 8 * y.shape[2])
    _PROGRAM.launch("interpolate", items, span, *_sizes(y, x), y, x, group=group, strided=(x,))


def interpolate_gradient(dx: View, dy: View) -> None:
    span, items, group = spread(dx.count, 256)
    arguments = (span, *_sizes(dy, dx), dx, dy)
    _PROGRAM.launch("interpolate_gradient", items, *arguments, group=group, strided=(dx,))


def _sizes(y: View, x: View) -> tuple[Any, ...]:
    rates = [(old - 1) / (new - 1) if new > 1 else 0 for old, new in zip(x.shape[1:], y.shape[1:])]
    (planes, height, width), (plane_step, row_step, _) = x.shape, x.strides
    _, out_height, out_width = y.shape
    return ResizeSizes(planes, plane_step, row_step, height, width, out_height, out_width), *rates


def unpool(y: View, x: View, places: View, fault: Fault) -> None:
    """Put each value at its place within its plane, and zeros elsewhere."""
    assign(y, 0)
    if current().cpu_kernels:
        _PROGRAM.launch("scatter", x.shape[0], *_counts(y, x), y, x, places, fault, group=1)
    else:
        _PROGRAM.launch("claim_places", x.count, *_counts(y, x), y, places, fault)
        _PROGRAM.launch("fill_places", y.count, y.count, y, x)


def unpool_gradient(dx: View, dy: View, places: View, fault: Fault) -> None:
    _PROGRAM.launch("gather", dx.count, *_counts(dy, dx), dx, dy, places, fault)


def _counts(y: View, x: View) -> tuple[int, int, int]:
    return x.shape[0], x.shape[1] * x.shape[2], y.shape[1] * y.shape[2]
