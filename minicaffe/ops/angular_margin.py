"""Launches the kernel of kernels_cl/angular_margin.cl."""

from typing import NamedTuple

from minicaffe.device import Program, View, scratch
from minicaffe.ops.labels import Labels
from minicaffe.ops.reduce import dot

_PROGRAM = Program("angular_margin.cl")


class Margin(NamedTuple):
    factor: int  # of the angle
    share: float  # of the margin's score, against the plain product
    epsilon: float  # added to |x| |v|
    unit_slopes: bool


def angular_margin(
    scores: View, slopes: View, x: View, v: View, labels: Labels, margin: Margin
) -> None:
    """Put the margin on the labelled scores. Each row of v is the weights of that row's class."""
    rows = labels.outer
    with scratch(2, rows, 1) as squares:
        dot(squares[0], x=x, y=x)
        dot(squares[1], x=v, y=v)
        views = (scores, slopes, squares, labels.values)
        numbers = (margin.factor, margin.share, margin.epsilon, margin.unit_slopes)
        _PROGRAM.launch("angular_margin", rows, *views, rows, labels.classes, *numbers)
