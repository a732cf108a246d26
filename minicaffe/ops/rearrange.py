"""Element-wise work that may meet channels-last views: copies, and epilogues with no producer."""

from typing import NamedTuple

from minicaffe.device import Program, View, current
from minicaffe.ops.channelwise_cpu import Channelwise
from minicaffe.ops.epilogue import Epilogue
from minicaffe.ops.map import assign
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import spread

_SIDE = 64
_TRANSPOSE = Program("rearrange_cpu.cl", WIDE=True, SIDE=_SIDE, TILE=1)
_LEAST_CHANNELS = 4  # with fewer, most of a vector's lanes would idle


class Matrices(NamedTuple):
    """A matrix for each image, with `rows` rows in x and `columns` in y."""

    rows: int
    columns: int
    x_pitch: int
    y_pitch: int
    x_image: int
    y_image: int


def apply(epilogue: Epilogue, y: View, x: View) -> None:
    """Set y to the epilogue of x. The views are all plain, or else all channels-last."""
    if all(view.is_plain for view in (y, x, *epilogue.sides)):
        epilogue.apply(y, x)
    else:
        Channelwise.copy(x.shape, epilogue).run(y, x)


def copy(y: View, x: View) -> None:
    """Copy between views of one shape, however they lie."""
    is_tuned = current().cpu_kernels and len(x.shape) == 4 and x.shape[1] >= _LEAST_CHANNELS
    if not is_tuned or not x.count or (y.is_dense and x.is_dense):
        assign(y, x)
    elif y.pitch and x.pitch:
        Channelwise.copy(x.shape).run(y, x)
    elif x.pitch and y[0].is_dense:
        pixels = x.count // x.shape[0] // x.shape[1]
        _transpose(y, x, rows=pixels, columns=x.shape[1], x_pitch=x.pitch, y_pitch=pixels)
    elif y.pitch and x[0].is_dense:
        pixels = x.count // x.shape[0] // x.shape[1]
        _transpose(y, x, rows=x.shape[1], columns=pixels, x_pitch=pixels, y_pitch=y.pitch)
    else:
        assign(y, x)


def _transpose(y: View, x: View, rows: int, columns: int, x_pitch: int, y_pitch: int) -> None:
    jobs = x.shape[0] * ceil_div(rows, _SIDE) * ceil_div(columns, _SIDE)
    span, items, _ = spread(jobs, 16)
    matrices = Matrices(rows, columns, x_pitch, y_pitch, x_image=x.strides[0], y_image=y.strides[0])
    arguments = (y, x, matrices, jobs, span)
    _TRANSPOSE.launch("transpose_matrices", items, *arguments, group=1, strided=(y, x))
