"""Class labels on the device: checking them, and looking values up by them."""

import numpy as np

from minicaffe.device import Fault, Program, View
from minicaffe.ops.strided import spread

_PROGRAM = Program("labels.cl")


class Labels:
    """One label for each position of outer x classes x inner scores.

    After `check`, `values` holds them as outer x 1 x inner, with -1 at the ignored positions.
    `numbers` holds 0 to classes - 1 along axis 1, so that `numbers == values` marks each class.
    """

    def __init__(self, shape: tuple[int, int, int], ignored: int | None, fault: Fault) -> None:
        self.shape = shape
        self.outer, self.classes, self.inner = shape
        self.ignored = ignored
        self.fault = fault
        self.values = View.zeros(self.outer, 1, self.inner)
        self.numbers = View.of(np.arange(self.classes).reshape(-1, 1))

    def check(self, labels: View) -> None:
        count, ignoring = labels.count, (self.ignored is not None, self.ignored or 0)
        _PROGRAM.launch(
            "check_labels", count, self.values, labels, count, self.classes, *ignoring, self.fault
        )

    def pick(self, picked: View, scores: View, otherwise: float) -> None:
        """Take each position's score for its own class, or `otherwise` if it is ignored."""
        count, sizes = picked.count, (self.classes, self.inner)
        _PROGRAM.launch("pick_scores", count, picked, scores, self.values, count, *sizes, otherwise)

    def weigh(self, weights: View, by_class: View) -> None:
        """Give each position the weight of its class, or 0 if it is ignored."""
        count = weights.count
        _PROGRAM.launch("weigh_labels", count, weights, by_class, self.values, count)

    def gather_rows(self, rows: View, matrix: View) -> None:
        """Set rows[o, k, i] to matrix[label, k], or to 0 if the position is ignored."""
        span, items, group = spread(rows.count, 8192)
        sizes = (rows.count, span, self.classes, self.inner)
        _PROGRAM.launch("rows_for_labels", items, rows, matrix, self.values, *sizes, group=group)
