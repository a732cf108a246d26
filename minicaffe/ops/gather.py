"""Rows of a table by number. All views are dense, and the table's rows lie along axis 0."""

import math

from minicaffe.device import Fault, Program, View
from minicaffe.ops.strided import spread

_PROGRAM = Program("gather.cl")


def gather_rows(rows: View, table: View, indices: View, fault: Fault) -> None:
    """Set rows[i] to table[indices[i]]."""
    span, items, group = spread(rows.count, 8192)
    sizes = (rows.count, span, table.shape[0], math.prod(table.shape[1:]))
    _PROGRAM.launch("gather_rows", items, rows, table, indices, *sizes, fault, group=group)


def add_to_rows(table: View, rows: View, indices: View, fault: Fault) -> None:
    """Add rows[i] to table[indices[i]]."""
    width = math.prod(table.shape[1:])
    span, items, group = spread(width, 256)
    sizes = (indices.count, span, table.shape[0], width)
    _PROGRAM.launch("add_to_rows", items, table, rows, indices, *sizes, fault, group=group)
