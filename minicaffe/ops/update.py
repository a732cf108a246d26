"""The solvers' kernels: one launch does all that an iteration does to a parameter."""

from collections.abc import Sequence
from typing import NamedTuple

from minicaffe.device import Fault, Program, View
from minicaffe.errors import DataError
from minicaffe.ops.strided import spread

_PROGRAM = Program("update.cl")
_CPU_SPAN = 8192  # elements
_WATCHER = Fault(lambda value, detail: DataError())  # `update` reads the record and reports nothing


class Coefficients(NamedTuple):
    """In the order of the kernel's parameters."""

    largest_norm: float  # of all gradients together, if they are clipped
    scale: float  # of the gradient, after clipping
    l1: float
    l2: float
    rate_mult: float
    beta1: float
    beta2: float
    delta: float


def update(
    rule: str,
    weights: View,
    grads: View,
    history: Sequence[View],
    squares: View | None,
    rate: View,
    coefficients: Coefficients,
    keep: bool,
) -> None:
    """Change the weights and their one or two running values, unless a fault has been recorded.

    `squares` is the sum of all squared gradients, for clipping. `grads` is left holding the update
    if `keep` is set, and else zero.
    """
    span, items, group = spread(weights.count, _CPU_SPAN)
    views = (weights, grads, *(*history, None)[:2], squares, rate)
    arguments = (weights.count, span, *views, *coefficients, keep, _WATCHER)
    _program(rule).launch("update", items, *arguments, group=group)


def require_finite(value: View, fault: Fault, detail: int) -> None:
    """Record `fault` if a single value is NaN or infinite."""
    _program("sgd").launch("require_finite", 1, value, detail, fault, group=1)


def _program(rule: str) -> Program:
    return _PROGRAM.specialised(RULE=rule)
