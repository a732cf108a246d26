"""Bilinear samples on grids. Views have four axes; roi_sampling.cl explains `points`."""

from typing import NamedTuple

from minicaffe.device import Program, View, current
from minicaffe.ops.map import assign
from minicaffe.ops.strided import spread

_PROGRAM = Program("roi_sampling.cl")
_CPU_SPAN = 4096  # outputs


class GridSizes(NamedTuple):
    images: int
    channels: int
    height: int
    width: int
    regions: int
    rows: int
    columns: int


def sample_grid(y: View, x: View, points: View) -> None:
    span, items, group = spread(y.count, _CPU_SPAN)
    _PROGRAM.launch("sample_grid", items, span, _sizes(y, x), y, x, points, group=group)


def sample_grid_gradient(dx: View, dy: View, points: View) -> None:
    arguments = (_sizes(dy, dx), dx, dy, points)
    if current().cpu_kernels:
        assign(dx, 0)
        _PROGRAM.launch("add_to_neighbours", dx.shape[0] * dx.shape[1], *arguments, group=1)
    else:
        _PROGRAM.launch("add_to_neighbours", dx.count, *arguments)


def _sizes(y: View, x: View) -> GridSizes:
    images, channels, height, width = x.shape
    regions, _, rows, columns = y.shape
    return GridSizes(images, channels, height, width, regions, rows, columns)
