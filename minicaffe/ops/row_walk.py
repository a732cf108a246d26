"""Launches the kernels that are built on kernels_cl/include/row_walk.cl."""

from typing import Any

from minicaffe.device import Program, current
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import spread

_CPU_BAND, _GPU_BAND = 16, 4


def is_small(g: Geometry) -> bool:
    """Only small windows get a program of their own: others, as in SPP, change with the image."""
    return g.kernel_w <= 5 and g.stride_w <= 2


def for_window(program: Program, g: Geometry) -> Program:
    kernel_w, stride_w = (g.kernel_w, g.stride_w) if is_small(g) else (0, 0)
    return program.specialised(WIDE=True, KERNEL_W=kernel_w, STRIDE_W=stride_w)


def walk(
    program: Program, name: str, g: Geometry, planes: tuple[int, int, int], *arguments: Any
) -> None:
    """Run a kernel over `planes` (count, height, width). It takes the span and `g` first."""
    (count, height, width), lanes = planes, current().lanes
    bands = ceil_div(height, _CPU_BAND if lanes > 1 else _GPU_BAND)
    span, items, group = spread(count * bands * ceil_div(width, lanes), 32)
    for_window(program, g).launch(name, items, span, g, *arguments, group=group)
