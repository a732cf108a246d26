"""Where the operands of a product lie, as kernels_cl/gemm/product_gpu.cl is told."""

import functools
import math
from typing import NamedTuple

from minicaffe.device import View

Digits = tuple[int, ...]  # three, from the outermost on
_NO_PLANE = (1, 1, 0, 0, 0, 0, 0, 0)


class Product(NamedTuple):
    """Sizes, and for each operand its first value's place and its strides."""

    groups: int
    rows: int
    columns: Digits
    depth: Digits
    a: tuple[int, ...]  # start, group, row, k's digits
    b: tuple[int, ...]  # start, group, k's digits, the column's digits
    c: tuple[int, ...]  # start, group, row, the column's digits
    # b's plane: height, width, the first point, and the steps of k's and the column's last digits
    plane: tuple[int, ...] = _NO_PLANE


class ProductSizes(NamedTuple):
    groups: int
    rows: int
    columns: int
    depth: int

    @property
    def results(self) -> int:
        return self.groups * self.rows * self.columns


class Arguments(NamedTuple):
    """A product as the kernel takes it."""

    sizes: ProductSizes
    operands: tuple[object, ...]
    result: tuple[object, ...]
    quads: bool  # whether QUADS will do, given views that start at a multiple of 4


def of_matrices(c: View, a: View, b: View) -> Product:
    """Describe c = a b for stacks of matrices: views of three axes, with any strides."""
    (groups, rows, depth), columns = a.shape, b.shape[2]
    return Product(
        groups,
        rows,
        columns=(1, 1, columns),
        depth=(1, 1, depth),
        a=(0, *a.strides[:2], 0, 0, a.strides[2]),
        b=(0, b.strides[0], 0, 0, b.strides[1], 0, 0, b.strides[2]),
        c=(0, *c.strides[:2], 0, 0, c.strides[2]),
    )


@functools.lru_cache(maxsize=4096)
def arguments_for(product: Product) -> Arguments:
    groups, rows, columns, depth, a, b, c, plane = product
    a_by_k, b_by_k, b_by_column, c_by_column = a[3:], b[2:5], b[5:], c[3:]
    if is_inside := _stays_on_plane(product):
        plane = _NO_PLANE
        depth, a_by_k, b_by_k = _merged(depth, a_by_k, b_by_k)
        columns, b_by_column, c_by_column = _merged(columns, b_by_column, c_by_column)
    a_along = _finest(depth, a_by_k) < _finest((1, 1, rows), a[:3])
    b_along = _finest(depth, b_by_k) < _finest(columns, b_by_column)
    quads = (
        is_inside
        and _lies_in_fours(a[:2], ((1, 1, rows), (0, 0, a[2])), (depth, a_by_k), a_along)
        and _lies_in_fours(b[:2], (columns, b_by_column), (depth, b_by_k), b_along)
    )
    sizes = ProductSizes(groups, rows, math.prod(columns), math.prod(depth))
    strides = map(_int4, (a[:3], a_by_k, b[:2], b_by_k, b_by_column))
    operands = ((*depth, sizes.depth), *strides, plane[:4], plane[4:], a_along, b_along)
    result = (groups, rows, (*columns, sizes.columns), _int4(c[:3]), _int4(c_by_column))
    return Arguments(sizes, operands, result, quads)


def _int4(values: tuple[int, ...]) -> tuple[int, ...]:
    return (*values, 0, 0)[:4]


def _stays_on_plane(product: Product) -> bool:
    for axis in (0, 1):
        size, first, by_k, by_column = product.plane[axis::2]
        moves = by_k * (product.depth[1 + axis] - 1), by_column * (product.columns[1 + axis] - 1)
        ends = [first + move for move in (0, *moves, sum(moves))]
        if min(ends) < 0 or max(ends) >= size:
            return False
    return True


def _merged(sizes: Digits, one: Digits, other: Digits) -> tuple[Digits, ...]:
    """Join the digits that two operands both step through evenly, so that the last is longest."""
    digits = [(1, 0, 0)] * 3
    for size, *strides in zip(sizes, one, other):
        if size > 1:
            outer, *outer_strides = digits[-1]
            if outer_strides == [size * stride for stride in strides]:
                digits.pop()
                size *= outer
            digits.append((size, strides[0], strides[1]))
    return tuple(zip(*[(1, 0, 0), *digits][-3:]))


def _finest(sizes: Digits, strides: Digits) -> float:
    """Return how far apart neighbours lie. Of two equal steps, the longer run counts as finer."""
    steps = [abs(stride) + 1 / size for size, stride in zip(sizes, strides) if size > 1]
    return steps[-1] if steps else math.inf


def _lies_in_fours(
    origin: tuple[int, ...], lines: tuple[Digits, Digits], k: tuple[Digits, Digits], along: bool
) -> bool:
    """`lines` and `k` are sizes and strides. The fours run along k, or else across the lines."""
    (sizes, strides), (_, others) = (k, lines) if along else (lines, k)
    multiples = (sizes[2], *origin, *strides[:2], *others)
    return strides[2] == 1 and all(number % 4 == 0 for number in multiples)
