"""Rows of a table by number. All views are dense, and the table's rows lie along axis 0."""

import math

from minicaffe.device import Fault, Program, View
from minicaffe.ops.pieces import power_of_two_within
from minicaffe.ops.strided import parts_for, spread

_PROGRAM = Program("gather.cl")
_MOST_ROWS = 4096  # of one launch, as each work-item looks at every index


def gather_rows(rows: View, table: View, indices: View, fault: Fault) -> None:
    """Set rows[i] to table[indices[i]]."""
    span, items, group = spread(rows.count, 8192)
    sizes = (rows.count, span, table.shape[0], math.prod(table.shape[1:]))
    _PROGRAM.launch("gather_rows", items, rows, table, indices, *sizes, fault, group=group)


def add_to_rows(table: View, rows: View, indices: View) -> None:
    """Add rows[i] to table[indices[i]]. Bad indices are skipped: the forward pass reports them.

    A fault site in a backward pass would make a solver wait for the device in every step.
    """
    width = math.prod(table.shape[1:])
    span, items, group = spread(width, 256)
    most = min(parts_for(items, 1, min(indices.count, _MOST_ROWS)), max(table.shape[0], 1))
    shards = power_of_two_within(most)
    for first in range(0, indices.count, _MOST_ROWS):
        sizes = (first, min(first + _MOST_ROWS, indices.count), span, shards, table.shape[0], width)
        _PROGRAM.launch("add_to_rows", items * shards, table, rows, indices, *sizes, group=group)
