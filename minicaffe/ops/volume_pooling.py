"""Pooling over any number of axes, as a chain of two-dimensional stages.

Maxima and averages are separable. The first stage pools the last two axes, and each later one the
axis before, with all that follows it as a row. In that order, the first of equal maxima still wins.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minicaffe.device import Program, View, scratch
from minicaffe.ops import pooling
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.strided import spread

_PROGRAM = Program("volume_pooling.cl")
Stages = Sequence[Geometry]


class Axis(NamedTuple):
    """A window sliding along one axis."""

    size: int
    out_size: int
    kernel: int = 1
    stride: int = 1
    pad: int = 0

    @property
    def copies(self) -> bool:
        return self == Axis(self.size, self.size)


def stages_for(images: int, channels: int, axes: Sequence[Axis]) -> list[Geometry]:
    """Leave out the stages that would only copy, but for one if all would."""
    *leading, rows, columns = axes if len(axes) > 1 else (Axis(1, 1), *axes)
    pairs = [(math.prod(axis.size for axis in leading), rows, columns)]
    while leading:
        length = rows.out_size * columns.out_size
        rows, columns = leading.pop(), Axis(length, length)
        pairs.append((math.prod(axis.size for axis in leading), rows, columns))
    needed = [pair for pair in pairs if not (pair[1].copies and pair[2].copies)] or pairs[:1]
    return [_geometry(images, channels * planes, *plane) for planes, *plane in needed]


def _geometry(images: int, planes: int, rows: Axis, columns: Axis) -> Geometry:
    size, out_size, kernel, stride, pad = zip(rows, columns)
    return Geometry.of(
        images=images,
        groups=planes,
        size=size,
        out_size=out_size,
        kernel=kernel,
        stride=stride,
        pad=pad,
    )


def out_shape(g: Geometry) -> tuple[int, int, int, int]:
    return g.images, g.groups, g.out_height, g.out_width


def max_pool(y: View, winners: Sequence[View | None], x: View, stages: Stages) -> None:
    """Each stage has its own `winners`, of its `out_shape`."""
    with _chain(x, y, stages) as views:
        for g, source, target, own in zip(stages, views, views[1:], winners):
            pooling.max_pool(target, own, source, g)


def max_pool_gradient(dx: View, dy: View, winners: Sequence[View], stages: Stages) -> None:
    with _chain(dx, dy, stages) as views:
        for g, target, source, own in reversed(list(zip(stages, views, views[1:], winners))):
            pooling.max_pool_gradient(target, source, own, g)


def average_pool(y: View, x: View, stages: Stages) -> None:
    with _chain(x, y, stages) as views:
        for g, source, target in zip(stages, views, views[1:]):
            pooling.average_pool(target, source, g)


def average_pool_gradient(dx: View, dy: View, stages: Stages) -> None:
    with _chain(dx, dy, stages) as views:
        for g, target, source in reversed(list(zip(stages, views, views[1:]))):
            pooling.average_pool_gradient(target, source, g)


def find_places(places: View, winners: Sequence[View], stages: Stages, volume: int) -> None:
    """Set `places` to where each maximum lay among the `volume` values of its channel, or to -1."""
    span, items, group = spread(places.count, 8192)
    for index, (g, own) in reversed(list(enumerate(zip(stages, winners)))):
        ends = (index == len(stages) - 1, 0 if index else volume)
        sizes = (places.count, span, g.pixels, g.out_pixels)
        _PROGRAM.launch("follow_winners", items, *sizes, *ends, places, own, group=group)


@contextlib.contextmanager
def _chain(first: View, last: View, stages: Stages) -> Iterator[list[View]]:
    """Lend the values between the stages."""
    with contextlib.ExitStack() as loans:
        yield [first, *(loans.enter_context(scratch(*out_shape(g))) for g in stages[:-1]), last]
