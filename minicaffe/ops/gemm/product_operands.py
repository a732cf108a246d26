"""Where the operands of a product lie, as kernels_cl/gemm/product_gpu.cl is told.

A column and k are each a number of three *digits*, such as (image, y, x), and an operand has a
stride for each digit.
"""

import functools
import math
from typing import Any, NamedTuple

from minicaffe.device import View

Digits = tuple[int, ...]  # three sizes or strides, from the outermost on
Pair = tuple[int, int]  # down and across


class Rows(NamedTuple):
    """Where a or c lies."""

    start: int
    by_group: int
    by_row: int
    along_row: Digits  # by k for a, and by column for c


class Windows(NamedTuple):
    """Where b lies."""

    start: int
    by_group: int
    by_k: Digits
    by_column: Digits


class Plane(NamedTuple):
    """The last two digits of k and of a column move a point over it. Outside it, b is 0."""

    size: Pair
    start: Pair
    by_k: Pair
    by_column: Pair


_NO_PLANE = Plane(size=(1, 1), start=(0, 0), by_k=(0, 0), by_column=(0, 0))


class Product(NamedTuple):
    """c = a b, for each of some groups."""

    groups: int
    rows: int
    columns: Digits
    depth: Digits
    a: Rows
    b: Windows
    c: Rows
    plane: Plane = _NO_PLANE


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
    operands: tuple[object, ...]  # for OPERANDS, after the pointers
    result: tuple[object, ...]  # for RESULT, between c and `parts`
    quads: bool  # whether QUADS will do, given views that start at a multiple of 4
    key: tuple[object, ...]  # in the file of `minicaffe tune`, where no field's name belongs


def of_matrices(c: View, a: View, b: View) -> Product:
    """Describe c = a b for stacks of matrices: views of three axes, with any strides."""

    def rows_of(view: View) -> Rows:
        by_group, by_row, step = view.strides
        return Rows(start=0, by_group=by_group, by_row=by_row, along_row=(0, 0, step))

    (groups, rows, depth), columns = a.shape, b.shape[2]
    by_group, by_k, by_column = b.strides
    return Product(
        groups,
        rows,
        columns=(1, 1, columns),
        depth=(1, 1, depth),
        a=rows_of(a),
        b=Windows(start=0, by_group=by_group, by_k=(0, 0, by_k), by_column=(0, 0, by_column)),
        c=rows_of(c),
    )


@functools.lru_cache(maxsize=4096)
def arguments_for(product: Product) -> Arguments:
    is_inside = _stays_on_plane(product)
    groups, rows, columns, depth, a, b, c, plane = _flattened(product) if is_inside else product
    a_rows, a_k = _Walk((1, 1, rows), (0, 0, a.by_row)), _Walk(depth, a.along_row)
    b_columns, b_k = _Walk(columns, b.by_column), _Walk(depth, b.by_k)
    a_along, b_along = a_k.finest < a_rows.finest, b_k.finest < b_columns.finest
    quads = (
        is_inside
        and _lies_in_fours(a, a_rows, a_k, a_along)
        and _lies_in_fours(b, b_columns, b_k, b_along)
    )
    sizes = ProductSizes(groups, rows, math.prod(columns), math.prod(depth))
    operands = (
        (*depth, sizes.depth),
        _int4(a.start, a.by_group, a.by_row),
        _int4(*a.along_row),
        _int4(b.start, b.by_group),
        _int4(*b.by_k),
        _int4(*b.by_column),
        (*plane.size, *plane.start),
        (*plane.by_k, *plane.by_column),
        a_along,
        b_along,
    )
    c_origin = _int4(c.start, c.by_group, c.by_row)
    result = (groups, rows, (*columns, sizes.columns), c_origin, _int4(*c.along_row))
    key = tuple(_numbers(field) if isinstance(field, tuple) else field for field in product)
    return Arguments(sizes, operands, result, quads, key)


class _Walk(NamedTuple):
    """How k, a row or a column moves through an operand."""

    sizes: Digits
    strides: Digits

    @property
    def finest(self) -> float:
        """How far apart neighbours lie. Of two equal steps, the longer run counts as finer."""
        steps = [abs(stride) + 1 / size for size, stride in zip(*self) if size > 1]
        return steps[-1] if steps else math.inf


def _int4(*values: int) -> tuple[int, ...]:
    return (*values, 0, 0)[:4]


def _numbers(nested: int | tuple[Any, ...]) -> tuple[int, ...]:
    return sum(map(_numbers, nested), ()) if isinstance(nested, tuple) else (nested,)


def _stays_on_plane(product: Product) -> bool:
    axes = zip(*product.plane, product.depth[1:], product.columns[1:])
    for size, start, by_k, by_column, depth, columns in axes:
        moves = by_k * (depth - 1), by_column * (columns - 1)
        ends = [start + move for move in (0, *moves, sum(moves))]
        if min(ends) < 0 or max(ends) >= size:
            return False
    return True


def _flattened(p: Product) -> Product:
    """Drop a plane that no point leaves, which frees the digits to be joined."""
    depth, a_by_k, b_by_k = _merged(p.depth, p.a.along_row, p.b.by_k)
    columns, b_by_column, c_by_column = _merged(p.columns, p.b.by_column, p.c.along_row)
    return p._replace(
        columns=columns,
        depth=depth,
        a=p.a._replace(along_row=a_by_k),
        b=p.b._replace(by_k=b_by_k, by_column=b_by_column),
        c=p.c._replace(along_row=c_by_column),
        plane=_NO_PLANE,
    )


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


def _lies_in_fours(operand: Rows | Windows, lines: _Walk, k: _Walk, along: bool) -> bool:
    """The fours run `along` k, or else across the lines, which are a's rows or b's columns."""
    inner, outer = (k, lines) if along else (lines, k)
    jumps = (operand.start, operand.by_group, *inner.strides[:2], *outer.strides)
    return inner.strides[2] == 1 and all(number % 4 == 0 for number in (inner.sizes[2], *jumps))
