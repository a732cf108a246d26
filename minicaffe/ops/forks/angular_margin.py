"""Launches the kernel of kernels_cl/forks/angular_margin.cl."""

from typing import NamedTuple

from minicaffe.device import Program, View, scratch
from minicaffe.ops.labels import Labels
from minicaffe.ops.reduce import dot

_PROGRAM = Program("angular_margin.cl")


class Margin(NamedTuple):
    factor: int  # of the angle
    blend: float  # of the margin's score, against the plain product
    epsilon: float  # added to |x| |v|
    unit_slopes: bool


def angular_margin(
    scores: View, slopes: View, x: View, v: View, labels: Labels, margin: Margin
) -> None:
    """Put the margin on the labelled scores. Each row of v is the weights of that row's class."""
    rows = labels.outer
    with scratch(2, rows, 1) as squared:
        dot(squared[0], x=x, y=x)
        dot(squared[1], x=v, y=v)
        views = (scores, slopes, squared, labels.values)
        numbers = (margin.factor, margin.blend, margin.epsilon, margin.unit_slopes)
        _PROGRAM.launch("angular_margin", rows, *views, rows, labels.classes, *numbers)
