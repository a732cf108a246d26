"""The CTC loss and its gradient. Scores are steps x sequences x classes."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from minicaffe.blob import Blob
from minicaffe.device import Fault, Program, View, current, scratch
from minicaffe.errors import DataError, MinicaffeError
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import total
from minicaffe.ops.softmax import peaks_and_sums
from minicaffe.ops.strided import group_for

_PROGRAM = Program("ctc.cl", LANES=1)
_WEIGHTED_SOFTMAX = Map("dx = step < steps ? vexp(x - peak) * (weight / sum) : 0.0f")
_NOUNS = ("label", "number of steps", "target length", "blank")  # as in ctc.cl


class Form(enum.IntEnum):
    """How the targets are given. The value is the number of the layer's bottoms."""

    PADDED = 2
    MARKED = 3
    COUNTED = 4


class CtcSizes(NamedTuple):
    steps: int
    sequences: int
    classes: int
    longest: int
    states: int
    blank: int


def fault_for(where: str) -> Fault:
    def explain(value: float, detail: int) -> MinicaffeError:
        limit, kind = divmod(detail, len(_NOUNS))
        if _NOUNS[kind] == "blank":
            return DataError(f"{where}: found label {value:g} in a target, but that is the blank")
        return Fault.for_index(where, _NOUNS[kind]).explain(value, limit)

    return Fault(explain)


class Paths:
    """The ways to spell each target of a batch. The three methods run in their order."""

    def __init__(self, shape: tuple[int, int, int], longest: int, blank: int) -> None:
        self.shape = steps, sequences, classes = shape
        states = 2 * min(longest, steps) + 1  # a longer target cannot fit
        self.sizes = CtcSizes(
            steps=steps,
            sequences=sequences,
            classes=classes,
            longest=longest,
            states=states,
            blank=blank,
        )
        self.steps, self.costs = View.zeros(sequences, 1), View.zeros(sequences)
        self.targets = View.zeros(sequences, longest), View.zeros(sequences), self.steps
        self.peaks, self.sums = View.zeros(steps, sequences, 1), View.zeros(steps, sequences, 1)
        self.prefixes = Blob(sequences, steps, states).values  # a Blob refuses what is too large
        self.numbers = View.of(np.arange(steps).reshape(-1, 1, 1))

    def read_targets(self, form: Form, given: Sequence[View], fault: Fault) -> None:
        """`given` are the bottoms after the scores."""
        of_steps, of_lengths, labels = given[0], given[len(given) // 2], given[-1]
        arguments = (*self.targets, of_steps, of_lengths, labels, form, self.sizes, fault)
        _PROGRAM.launch("read_targets", self.sizes.sequences, *arguments)

    def mean_cost(self, loss: View, scores: View) -> None:
        x = scores.reshape(*self.shape)
        peaks_and_sums(self.peaks, self.sums, x)
        self._walk(self.prefixes, x, backwards=False)
        total(loss, scale=1 / max(self.sizes.sequences, 1), x=self.costs)

    def gradient(self, grads: View, scores: View, weight: View) -> None:
        """Set `grads` to `weight` times the gradient of the costs' sum."""
        dx, x = grads.reshape(*self.shape), scores.reshape(*self.shape)
        softmax = {"x": x, "peak": self.peaks, "sum": self.sums}
        _WEIGHTED_SOFTMAX(dx=dx, step=self.numbers, steps=self.steps, weight=weight, **softmax)
        with scratch(*self.prefixes.shape) as suffixes:
            self._walk(suffixes, x, backwards=True)
            arguments = (dx, weight, self.prefixes, suffixes, *self._batch(x))
            _PROGRAM.launch("subtract_shares", self.peaks.count, *arguments)

    def _walk(self, table: View, x: View, backwards: bool) -> None:
        group = 1 if current().cpu_kernels else group_for(_PROGRAM, "walk", self.sizes.states)
        arguments = (table, self.costs, backwards, *self._batch(x))
        _PROGRAM.launch("walk", self.sizes.sequences * group, *arguments, group=group)

    def _batch(self, x: View) -> tuple[View | CtcSizes, ...]:
        return x, self.peaks, self.sums, *self.targets, self.sizes
