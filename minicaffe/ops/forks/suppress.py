"""Launches kernels_cl/forks/suppress.cl."""

import numpy as np

from minicaffe.device import Program, current, scratch
from minicaffe.device.pending import fetch
from minicaffe.ops.strided import group_for

_PROGRAM = Program("suppress.cl")
_LABEL, _THRESHOLD, _TAKEN = 4, 5, 7  # rows of the table, after the four corners
_MARGIN = 8  # of a row, for the last vector's stores


def suppress(
    boxes: np.ndarray, labels: np.ndarray, threshold: float, limit: int, eta: float = 1
) -> np.ndarray:
    """Return the places of up to `limit` boxes, which are rows of (x1, y1, x2, y2), taken in order.

    A box is passed over if its overlap with one of its label that was taken is above `threshold`.
    Each one taken multiplies its label's threshold by `eta`, while that is above 0.5.
    """
    count = len(boxes)
    if not count:
        return np.empty(0, np.intp)
    values = np.zeros((_TAKEN + 1, count + _MARGIN), np.float32)
    values[:_LABEL, :count], values[_LABEL, :count], values[_THRESHOLD] = boxes.T, labels, threshold
    by_label = bool((labels[:-1] <= labels[1:]).all())
    group = 1 if current().cpu_kernels else group_for(_PROGRAM, "suppress", count)
    with scratch(*values.shape) as table:
        table.send(values)
        arguments = (table, values.shape[1], count, min(limit, count), eta, by_label)
        _PROGRAM.launch("suppress", group, *arguments, group=group)
        fetch(table[_TAKEN], taken := values[_TAKEN].copy()).wait()  # and not the whole arena
    return np.flatnonzero(taken)
