"""Random slopes, which are worked out again whenever they are needed."""

from minicaffe.device import Program, View
from minicaffe.ops.strided import spread

_PROGRAM = Program("insanity.cl")


def divide_at_random(
    y: View, x: View, signs: View, low: float, high: float, seed: int, pass_number: int
) -> None:
    span, items, group = spread(x.count, 8192)
    arguments = (y, x, signs, x.count, span, low, high, seed, pass_number % 2**31)
    _PROGRAM.launch("divide_at_random", items, *arguments, group=group)
