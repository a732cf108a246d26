"""Element-wise work: an OpenCL statement run over broadcast, strided views."""

import functools
import math
import re
from typing import Any

from minicaffe.device import View
from minicaffe.device.view import Shape
from minicaffe.ops.strided import (
    Spacing,
    broadcast,
    merge,
    program_for,
    spacings_of,
    spread,
    views_among,
)

_CPU_SPAN = 8192  # elements


class Map:
    """A statement such as `y = a * x + b`, called with a View or a number for each name.

    Views broadcast as in NumPy, and those that are assigned to are written. In the statement every
    operand is a `vec` (vector.cl): use `vmax`, `vmin`, `vabs`, `vexp`, `vlog` and
    `vsqrt`, choose with `?:` and not `if`, and write constants as floats (`0.5f`). An output may be
    the very same view as an input.

    Each statement is compiled once, so pass numbers as operands and never format them in.
    """

    def __init__(self, statement: str) -> None:
        self.statement = statement
        self._written = set(re.findall(r"(\w+)\s*[-+*/]?=(?!=)", statement))

    def __call__(self, **operands: View | float) -> None:
        views = views_among(operands.values())
        count, shape, strides = _plan(spacings_of(views))
        roles, next_strides = [], iter(strides)
        arguments: list[Any] = []
        for name, operand in operands.items():
            if isinstance(operand, View):
                roles.append(("WRITE" if name in self._written else "READ", name))
                arguments += (operand, next(next_strides))
            else:
                roles.append(("NUMBER", name))
                arguments.append(operand)
        program = program_for("map.cl", tuple(roles), STATEMENT=self.statement)
        span, items, group = spread(count, _CPU_SPAN)
        program.launch("map", items, count, span, shape, *arguments, group=group, strided=views)


@functools.lru_cache(maxsize=4096)
def _plan(spacings: tuple[Spacing, ...]) -> tuple[int, Shape, list[Shape]]:
    shape, strides = broadcast(spacings)
    if len(shape) == 4 and strides[0][1] == 1 and shape[1] >= 4:  # walk channels-last as it lies
        shape, *strides = [(each[0], *each[2:], each[1]) for each in (shape, *strides)]
    return math.prod(shape), *merge(shape, strides, range(len(shape)))


_FILL = Map("y = x")
_SCALE = Map("y = a * x")
_MULTIPLY = Map("y = x * z")
_ADD = Map("y = a * x + b * z")


def assign(y: View, x: View | float) -> None:
    """Copy a view, or fill with a number."""
    if isinstance(x, View):
        _SCALE(y=y, x=x, a=1)
    else:
        _FILL(y=y, x=x)


def scale(y: View, x: View, factor: float) -> None:
    _SCALE(y=y, x=x, a=factor)


def multiply(y: View, x: View, z: View) -> None:
    _MULTIPLY(y=y, x=x, z=z)


def add(y: View, x: View, z: View, a: float = 1, b: float = 1) -> None:
    """Set y to a x + b z."""
    _ADD(y=y, x=x, z=z, a=a, b=b)
