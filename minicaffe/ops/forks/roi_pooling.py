"""Pooling over regions of interest. Views have four axes; roi_pooling.cl explains `bins`."""

from typing import NamedTuple

from minicaffe.device import Program, View, current
from minicaffe.ops.map import assign
from minicaffe.ops.strided import spread

_PROGRAM = Program("roi_pooling.cl")
_CPU_SPAN = 1024  # outputs


class BinSizes(NamedTuple):
    images: int
    channels: int
    height: int
    width: int
    regions: int
    outputs: int
    rows: int
    columns: int


def max_of_bins(y: View, winners: View | None, x: View, bins: View) -> None:
    _for_each_output("max_of_bins", y, x, winners, x, bins)


def max_of_bins_gradient(dx: View, dy: View, winners: View, bins: View) -> None:
    _gradient("add_to_winners", dx, dy, winners, bins)


def mean_of_bins(y: View, x: View, bins: View) -> None:
    _for_each_output("mean_of_bins", y, x, x, bins)


def mean_of_bins_gradient(dx: View, dy: View, bins: View) -> None:
    _gradient("add_to_bins", dx, dy, bins)


def _sizes(y: View, x: View) -> BinSizes:
    images, channels, height, width = x.shape
    regions, outputs, rows, columns = y.shape
    return BinSizes(images, channels, height, width, regions, outputs, rows, columns)


def _for_each_output(kernel: str, y: View, x: View, *others: View | None) -> None:
    span, items, group = spread(y.count, _CPU_SPAN)
    _PROGRAM.launch(kernel, items, span, _sizes(y, x), y, *others, group=group)


def _gradient(kernel: str, dx: View, dy: View, *others: View) -> None:
    arguments = (_sizes(dy, dx), dx, dy, *others)
    if current().cpu_kernels:
        assign(dx, 0)
        _PROGRAM.launch(kernel, dx.shape[0] * dx.shape[1], *arguments, group=1)
    else:
        _PROGRAM.launch(kernel, dx.count, *arguments)
