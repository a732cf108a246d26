"""What a producer can do to its results as it stores them, in place of later layers."""

from __future__ import annotations

import contextlib
import enum
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from minicaffe.device import Derived, Memory, Program, View
from minicaffe.ops.prepare_weights import Affine, fold_affines
from minicaffe.ops.strided import spread

_PROGRAM = Program("epilogue_apply.cl", WIDE=True)


class Curve(enum.IntEnum):
    RECTIFIER = 0  # min(v > 0 ? v : v slope, ceiling)
    SIGMOID = 1
    ELU = 2  # whose alpha is the slope


class Epilogue(NamedTuple):
    """y = curve(x scale + shift + residual). `scale`, `shift` and `slopes` have a value a channel.

    Earlier values that somebody can see are stored too: x + bias in `raw`, and x scale + shift in
    `scaled`. The fields are, in order, `EPILOGUE` and `SIDES` of kernels_cl/include/epilogue.cl.
    """

    scale: View | None = None
    shift: View | None = None
    slopes: View | None = None  # takes the place of `slope`
    slope: float = 1.0
    ceiling: float = math.inf

    residual: View | None = None
    scaled: View | None = None
    raw: View | None = None
    bias: View | None = None
    curve: Curve = Curve.RECTIFIER

    @property
    def affine(self) -> Affine:
        return self.scale, self.shift

    @property
    def simple(self) -> tuple[Any, ...]:
        """The arguments for `EPILOGUE` alone."""
        return self.scale, self.shift, self.slopes, self.slope, self.ceiling

    @property
    def sides(self) -> list[View]:
        """The views that are shaped like y."""
        return [view for view in (self.residual, self.scaled, self.raw) if view]

    @property
    def is_simple(self) -> bool:
        return not (self.sides or self.curve)

    def apply(self, y: View, x: View) -> None:
        """Set y to this epilogue of x. All views are dense, with channels on axis 1."""
        if y is x and self == NOTHING:
            return
        channels, inner = (x.shape[1], math.prod(x.shape[2:])) if len(x.shape) > 1 else (1, 1)
        if not (self.scale or self.shift or self.slopes or self.bias):
            channels, inner = 1, x.count
        span, items, group = spread(x.count, 8192)
        sizes = (x.count, span, channels, inner)
        _PROGRAM.launch("apply_epilogue", items, y, x, *sizes, *self, group=group)

    @contextlib.contextmanager
    def simplified(self, y: View) -> Iterator[tuple[View, Epilogue]]:
        """Give a kernel that takes no SIDES a target and an epilogue, and then do the rest."""
        if self.is_simple:
            yield y, self
        elif self.raw:
            yield y, NOTHING
            self.apply(y, y)
        else:
            yield self.scaled or y, Epilogue(self.scale, self.shift)
            self._replace(scale=None, shift=None, scaled=None).apply(y, self.scaled or y)


NOTHING = Epilogue()


class Composer:
    """Makes one epilogue of several, folding their scales and shifts only when those change."""

    def __init__(self) -> None:
        self._folded: Derived[Epilogue] = Derived()
        self._room = Memory()

    def __call__(self, stages: Sequence[Epilogue]) -> Epilogue:
        """All stages but the last only scale and shift."""
        affines = [stage for stage in stages if stage.scale or stage.shift]
        if len(affines) > 1:
            sources = [view.memory for stage in affines for view in stage.affine if view]
            affines = [self._folded.get(sources, self._room, lambda: self._fold(affines))]
        scale, shift = (affines[0] if affines else NOTHING).affine
        return stages[-1]._replace(scale=scale, shift=shift)

    def _fold(self, affines: Sequence[Epilogue]) -> Epilogue:
        so_far, *rest = affines
        channels = next(view.count for view in so_far.affine if view)
        self._room.reserve(2 * channels)
        room = View(self._room, (2, channels))
        for stage in rest:
            fold_affines(room[0], room[1], so_far.affine, stage.affine)
            so_far = Epilogue(room[0], room[1])
        return so_far
