"""What a producer can do to its results as it stores them, in place of later layers."""

from __future__ import annotations

import math
from typing import NamedTuple

from minicaffe.device import Program, View
from minicaffe.ops.map import Map
from minicaffe.ops.strided import spread

_PROGRAM = Program("epilogue_apply.cl", WIDE=True)
_COMPOSE = Map("scale = a * c; shift = b * c + d")


class Epilogue(NamedTuple):
    """v = x scale + shift; then min(v > 0 ? v : v slope, ceiling). Views hold a value a channel.

    Its fields are, in order, the arguments for `EPILOGUE` in kernels_cl/epilogue.cl.
    """

    scale: View | None = None
    shift: View | None = None
    slopes: View | None = None  # takes the place of `slope`
    slope: float = 1.0
    ceiling: float = math.inf

    @property
    def is_linear(self) -> bool:
        return self.slopes is None and self.slope == 1 and self.ceiling == math.inf

    def then(self, later: Epilogue, store: View) -> Epilogue:
        """Return this linear epilogue followed by another. `store` is 2 x channels of room."""
        if later.scale is None and later.shift is None:
            return later._replace(scale=self.scale, shift=self.shift)
        if self.scale is None and self.shift is None:
            return later
        a, c = (_or(step.scale, 1) for step in (self, later))
        b, d = (_or(step.shift, 0) for step in (self, later))
        _COMPOSE(scale=store[0], shift=store[1], a=a, b=b, c=c, d=d)
        return later._replace(scale=store[0], shift=store[1])

    def apply(self, y: View, x: View, z: View | None = None) -> None:
        """Set y to this epilogue of x, or of x + z. All are dense, with channels on axis 1."""
        channels, inner = (x.shape[1], math.prod(x.shape[2:])) if len(x.shape) > 1 else (1, 1)
        if self.scale is None and self.shift is None and self.slopes is None:
            if self.is_linear and z is None and y is x:
                return
            channels, inner = 1, x.count
        span, items, group = spread(x.count, 8192)
        _PROGRAM.launch(
            "apply_epilogue", items, y, x, z, x.count, span, channels, inner, *self, group=group
        )


_CONSTANTS = {0: View.of([0]), 1: View.of([1])}


def _or(view: View | None, constant: int) -> View:
    """Stand a view in for a missing part: a number would make one more program to compile."""
    return _CONSTANTS[constant] if view is None else view
