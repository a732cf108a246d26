"""Stochastic pooling: a draw from each window in training, and its expected value in testing."""

from minicaffe.device import Program, View, scratch
from minicaffe.ops.geometry import Geometry
from minicaffe.ops.map import Map, multiply
from minicaffe.ops.pooling import average_pool, average_pool_gradient

_PROGRAM = Program("stochastic_pooling.cl", LANES=1)
_QUOTIENT = Map("y = mean > 0.0f ? x / mean : 0.0f")
_COMBINE = Map("dx = 2.0f * x * dx - second")


def draw(y: View, winners: View, x: View, g: Geometry, seed: int, pass_number: int) -> None:
    """`winners` is as for `max_pool`."""
    arguments = (y, winners, x, y.count, seed, pass_number % 2**31)
    _PROGRAM.launch("draw_from_windows", y.count, g, *arguments)


def expectation(y: View, x: View, g: Geometry) -> None:
    """Set y to each window's sum of squares over its sum."""
    average_pool(y, x, g, of_squares=True)
    with scratch(*y.shape) as mean:
        average_pool(mean, x, g)
        _QUOTIENT(y=y, x=y, mean=mean)


def expectation_gradient(dx: View, dy: View, x: View, y: View, g: Geometry) -> None:
    """Each window adds dy (2 x - y) / sum."""
    with scratch(*y.shape) as ratio, scratch(*x.shape) as second:
        average_pool(ratio, x, g)
        _QUOTIENT(y=ratio, x=dy, mean=ratio)
        average_pool_gradient(dx, ratio, g)
        multiply(ratio, ratio, y)
        average_pool_gradient(second, ratio, g)
        _COMBINE(dx=dx, x=x, second=second)
