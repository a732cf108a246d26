"""Lays out broadcast, strided operands for the map and reduce kernels."""

import functools
import re
from collections.abc import Iterable, Sequence

from minicaffe.device import Program, View, current
from minicaffe.device.capacity import items_to_fill
from minicaffe.device.view import Shape
from minicaffe.errors import ShapeError
from minicaffe.ops.pieces import ceil_div, power_of_two_within

MAX_RANK = 7  # after merging; an int8 holds the sizes and their number
MAX_ITEMS = 4096  # of a CPU launch. More gain nothing, and PoCL compiles again for large ranges.
_MOST_ROUNDING = 2**19  # of a span, so that the end of the last still fits in 32 bits
_LEAST_TERMS, _MOST_TERMS = 8, 4096  # for one work-item of a GPU

Spacing = tuple[Shape, Shape]  # an operand's shape and strides


def broadcast(spacings: Sequence[Spacing]) -> tuple[Shape, list[Shape]]:
    """Return the common shape by NumPy's rule, and each operand's strides along it."""
    rank = max(len(shape) for shape, _ in spacings)
    shapes = [(1,) * (rank - len(shape)) + shape for shape, _ in spacings]
    common = tuple(next((size for size in sizes if size != 1), 1) for sizes in zip(*shapes))
    if any(size not in (1, full) for shape in shapes for size, full in zip(shape, common)):
        raise ShapeError(f"the shapes {shapes} do not fit together")
    padded = [(0,) * (rank - len(strides)) + strides for _, strides in spacings]
    return common, [
        tuple(0 if size == 1 else stride for size, stride in zip(shape, strides))
        for shape, strides in zip(shapes, padded)
    ]


def merge(shape: Shape, strides: Sequence[Shape], axes: Iterable[int]) -> tuple[Shape, list[Shape]]:
    """Join those of `axes` that every operand walks as one. Returns int8s, as strided.cl wants."""
    sizes: list[int] = []
    steps: list[list[int]] = []
    for axis in sorted(axes, reverse=True):
        step = [operand[axis] for operand in strides]
        if shape[axis] == 1:
            continue
        if sizes and step == [inner * sizes[-1] for inner in steps[-1]]:
            sizes[-1] *= shape[axis]
        else:
            sizes.append(shape[axis])
            steps.append(step)
    if len(sizes) > MAX_RANK:
        raise ShapeError(f"at most {MAX_RANK} axes can be walked apart, but {shape} has more")
    padding = [1] * (MAX_RANK - len(sizes))
    return (*sizes, *padding, len(sizes)), [
        (*(step[i] for step in steps), *[0] * (8 - len(steps))) for i in range(len(strides))
    ]


@functools.cache
def program_for(file: str, roles: tuple[tuple[str, str], ...], **defines: object) -> Program:
    """Specialise map.cl or reduce.cl for operands, given as pairs such as ("READ", "x")."""
    operands = " ".join(f"{role}({name})" for role, name in roles)
    # OpenCL's own 16-wide functions hang on processors that PoCL misnames; ours begin with a "v".
    wide = not re.search(r"\b(?!v)\w+\s*\(", str(defines))
    return Program(file, WIDE=wide, **{"OPERANDS(READ, WRITE, NUMBER)": operands}, **defines)


def spread(jobs: int, least: int) -> tuple[int, int, int]:
    """Return the span, the work-items and the group size for `jobs` equal jobs.

    On a CPU a work-item takes at least `least` of them, or the launch would cost more than they do.
    """
    if not current().cpu_kernels:
        return 1, jobs, 64
    least = min(least, _MOST_ROUNDING)
    span = max(ceil_div(jobs, MAX_ITEMS * least), 1) * least
    return span, ceil_div(jobs, span), 1


def group_for(program: Program, kernel: str, terms: int) -> int:
    """Return the size of a work-group that combines `terms` values through group.cl."""
    return power_of_two_within(min(256 if terms >= 1024 else 64, program.largest_group(kernel)))


def parts_for(jobs: int, group: int, terms: int) -> int:
    """Say into how many parts to cut each job's terms, so that its work-groups fill a GPU."""
    if current().cpu_kernels:
        return 1
    wanted = items_to_fill(current()) // max(jobs * group, 1)
    least = ceil_div(terms, group * _MOST_TERMS)
    return max(min(wanted, terms // (group * _LEAST_TERMS)), least, 1)


def views_among(operands: Iterable[View | float]) -> list[View]:
    return [operand for operand in operands if isinstance(operand, View)]


def spacings_of(views: Iterable[View]) -> tuple[Spacing, ...]:
    return tuple([(view.shape, view.strides) for view in views])
