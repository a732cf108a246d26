"""Lays the windows of any number of axes side by side, with one strided copy for each tap."""

import itertools
from collections.abc import Iterator

from minicaffe.device import View
from minicaffe.ops.geometry import Window
from minicaffe.ops.map import add, assign


def unfold(columns: View, x: View, window: Window) -> None:
    """x is planes x sizes x rest, and `columns` is planes x kernel sizes x output sizes x rest."""
    if any(window.pad):
        assign(columns, 0)
    for column, source in _taps(columns, x, window):
        assign(column, source)


def fold(x: View, columns: View, window: Window) -> None:
    """Set each value of x to the sum of the columns that `unfold` would copy it to."""
    assign(x, 0)
    for column, target in _taps(columns, x, window):
        add(target, target, column)


def _taps(columns: View, x: View, window: Window) -> Iterator[tuple[View, View]]:
    """Pair each tap's columns with the values that it sees, leaving out the padding."""
    kernel, *steps = window
    out_sizes = columns.shape[1 + len(kernel) :]
    for tap in itertools.product(*map(range, kernel)):
        outputs, inputs = [], []
        for index, size, out_size, stride, pad, dilation in zip(
            tap, x.shape[1:], out_sizes, *steps
        ):
            shift = index * dilation - pad
            first = max(-(shift // stride), 0)
            stop = max(min((size - 1 - shift) // stride + 1, out_size), first)
            outputs.append(slice(first, stop))
            inputs.append(slice(first * stride + shift, stop * stride + shift, stride))
        yield columns[(slice(None), *tap, *outputs)], x[(slice(None), *inputs)]
