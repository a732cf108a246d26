"""Compares the patches of one map with those around the same place in another.

The kernels compare single pixels. An average pooling makes patches of those.
"""

from typing import NamedTuple

from minicaffe.device import Program, View, current, scratch
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.pooling import average_pool, average_pool_gradient
from minicaffe.ops.strided import spread

_AT_ONCE, _CHANNELS_AT_ONCE = 9, 4  # displacements that share loads, and a gradient's channels
_PROGRAM = Program(
    "correlation.cl", WIDE=True, AT_ONCE=_AT_ONCE, CHANNELS_AT_ONCE=_CHANNELS_AT_ONCE
)
_CPU_SPAN = 32  # jobs


class Search(NamedTuple):
    """The struct of kernels_cl/forks/correlation.cl, which explains it."""

    images: int
    channels: int
    height: int
    width: int
    out_height: int
    out_width: int
    start: int
    stride: int
    reach: int
    step: int

    @property
    def side(self) -> int:
        return 2 * self.reach + 1


def correlate(y: View, a: View, b: View, s: Search, patch: int, subtracts: bool) -> None:
    if patch == 1:
        _compare(y, a, b, s, subtracts)
        return
    pixels, g = _by_pixel(s, patch)
    with scratch(g.images, g.groups, g.height, g.width) as compared:
        _compare(compared, a, b, pixels, subtracts)
        average_pool(y, compared, g)


def correlate_gradients(
    da: View | None,
    db: View | None,
    dy: View,
    a: View,
    b: View,
    s: Search,
    patch: int,
    subtracts: bool,
) -> None:
    pixels, g = _by_pixel(s, patch)
    if patch == s.stride == 1:
        _gradients(da, db, dy, a, b, pixels, subtracts)
        return
    with scratch(g.images, g.groups, g.height, g.width) as grads:
        average_pool_gradient(grads, dy, g)
        _gradients(da, db, grads, a, b, pixels, subtracts)


def pixel_count(s: Search, patch: int) -> int:
    """Count the comparisons of single pixels, for which scratch may be needed."""
    g = _by_pixel(s, patch)[1]
    return g.images * g.groups * g.pixels


def _by_pixel(s: Search, patch: int) -> tuple[Search, Geometry]:
    """Return the search of all pixels that the patches span, and the pooling of its result."""
    height, width = ((count - 1) * s.stride + patch for count in (s.out_height, s.out_width))
    g = Geometry.of(
        images=s.images,
        groups=s.side**2,
        size=(height, width),
        out_size=(s.out_height, s.out_width),
        kernel=(patch, patch),
        stride=(s.stride, s.stride),
    )
    return s._replace(out_height=height, out_width=width, stride=1), g


def _compare(y: View, a: View, b: View, s: Search, subtracts: bool) -> None:
    vectors = s.images * s.out_height * ceil_div(s.out_width, current().lanes)
    jobs = vectors * s.side * ceil_div(s.side, _AT_ONCE)
    span, items, group = spread(jobs, _CPU_SPAN)
    _program(s, subtracts).launch("correlate", items, jobs, span, s, y, a, b, group=group)


def _gradients(
    da: View | None, db: View | None, dy: View, a: View, b: View, s: Search, subtracts: bool
) -> None:
    vectors = s.images * s.height * ceil_div(s.width, current().lanes)
    jobs = vectors * ceil_div(s.channels, _CHANNELS_AT_ONCE)
    span, items, group = spread(jobs, _CPU_SPAN)
    for is_second, (grads, own, other) in enumerate([(da, a, b), (db, b, a)]):
        if grads:
            arguments = (jobs, span, s, is_second, grads, dy, own, other)
            _program(s, subtracts).launch("correlate_gradient", items, *arguments, group=group)


def _program(s: Search, subtracts: bool) -> Program:
    return _PROGRAM.specialised(SUBTRACTS=subtracts, STRIDE=1 if s.stride == 1 else "s.stride")
