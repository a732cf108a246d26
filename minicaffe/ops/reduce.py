"""Sums and maxima of an OpenCL expression over some axes of broadcast, strided views."""

import functools
import math
from typing import Any, NamedTuple

from minicaffe.device import View, current, scratch
from minicaffe.device.view import Shape, dense_strides
from minicaffe.ops.pieces import ceil_div
from minicaffe.ops.strided import (
    Spacing,
    broadcast,
    group_for,
    merge,
    parts_for,
    program_for,
    spacings_of,
    spread,
    views_among,
)

_TERMS_PER_PART = 16384  # fewer are not worth a work-item of their own on a CPU


class _Plan(NamedTuple):
    outputs: int
    output_shape: Shape
    output_strides: list[Shape]  # the result's, then each operand's
    terms: int
    term_shape: Shape
    term_strides: list[Shape]
    along: bool  # whether the innermost axis is one that is reduced


class Reduce:
    """The sum, or maximum, of an expression such as `a * b`, written as for a Map.

    The operands broadcast together with `out`; the axes on which `out` has size 1 are reduced.
    """

    def __init__(self, term: str, maximum: bool = False) -> None:
        self.term = term
        self.maximum = maximum

    def __call__(
        self, out: View, /, *, scale: Any = 1, accumulate: Any = False, **operands: View | float
    ) -> None:
        """Set `out` to the number `scale` times the result, or with `accumulate` add that to it."""
        views = views_among(operands.values())
        plan = _plan(spacings_of([out, *views]))
        parts = self._parts(plan)
        if parts == 1:
            self._launch(plan, 1, out, scale, accumulate, operands)
            return
        dense = (out.shape, dense_strides(out.shape))
        plan = _plan((dense, *spacings_of(views)))
        with scratch(parts, *out.shape) as partial:
            self._launch(plan, parts, partial, 1, False, operands)
            last, plan = maximum if self.maximum else total, _plan(spacings_of([out, partial]))
            last._launch(plan, 1, out, scale, accumulate, {"x": partial})

    @staticmethod
    def _parts(plan: _Plan) -> int:
        device = current()
        if device.cpu_kernels:
            wanted = 8 * device.compute_units // max(plan.outputs, 1)
            return max(min(wanted, plan.terms // _TERMS_PER_PART), 1)
        if _suits_group(plan):
            return parts_for(plan.outputs, 256, plan.terms)
        return parts_for(plan.outputs, 1, plan.terms // 8)  # a launch is worth many terms

    def _launch(
        self,
        plan: _Plan,
        parts: int,
        out: View,
        scale: float,
        accumulate: bool,
        operands: dict[str, View | float],
    ) -> None:
        roles, strides = [], zip(plan.output_strides[1:], plan.term_strides[1:])
        arguments: list[Any] = [out, plan.output_strides[0]]
        views = [out]
        for name, operand in operands.items():
            if isinstance(operand, View):
                roles.append(("READ", name))
                arguments += (operand, *next(strides))
                views.append(operand)
            else:
                roles.append(("NUMBER", name))
                arguments.append(operand)
        program = program_for("reduce.cl", tuple(roles), TERM=self.term, MAXIMUM=self.maximum)
        lanes = program.lanes(current())
        on_cpu = lanes > 1
        jobs, along = plan.outputs, plan.along if on_cpu else _suits_group(plan)
        if on_cpu and not along and jobs:
            jobs = jobs // plan.output_shape[0] * ceil_div(plan.output_shape[0], lanes)
        span, items, group = spread(jobs * parts, max(2048 * parts // max(plan.terms, 1), 1))
        if along and not on_cpu:
            group = group_for(program, "reduce_along", plan.terms // parts)
            items *= group
        sizes = (plan.outputs, plan.output_shape, plan.terms, plan.term_shape, parts)
        kernel = "reduce_along" if along else "reduce_across"
        numbers = (span, *sizes, scale, accumulate)
        program.launch(kernel, items, *numbers, *arguments, group=group, strided=views)


def _suits_group(plan: _Plan) -> bool:
    return plan.along and plan.terms >= 32


@functools.lru_cache(maxsize=4096)
def _plan(spacings: tuple[Spacing, ...]) -> _Plan:
    shape, strides = broadcast(spacings)
    out_shape = (1,) * (len(shape) - len(spacings[0][0])) + spacings[0][0]
    remaining = [axis for axis, size in enumerate(out_shape) if size != 1]
    reduced = [axis for axis, size in enumerate(out_shape) if size == 1 and shape[axis] != 1]
    return _Plan(
        math.prod(out_shape),
        *merge(shape, strides, remaining),
        math.prod(shape[axis] for axis in reduced),
        *merge(shape, strides, reduced),
        along=max(reduced, default=-1) >= max(remaining, default=-1),
    )


total = Reduce("x")
maximum = Reduce("x", maximum=True)
dot = Reduce("x * y")
