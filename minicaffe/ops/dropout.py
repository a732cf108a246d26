"""Dropout, with a mask that is worked out again whenever it is needed."""

from minicaffe.device import Program, View
from minicaffe.ops.strided import spread

_PROGRAM = Program("dropout.cl")


def dropout(y: View, x: View, ratio: float, scale: float, seed: int, pass_number: int) -> None:
    span, items, group = spread(x.count, 8192)
    _PROGRAM.launch(
        "dropout", items, y, x, x.count, span, ratio, scale, seed, pass_number % 2**31, group=group
    )
