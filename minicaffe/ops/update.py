"""The solvers' kernels: one launch does all that an iteration does to many parameters."""

from __future__ import annotations

import itertools
import math
import struct
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from minicaffe.device import Fault, Program, View, current
from minicaffe.device.view import Shape
from minicaffe.ops.pieces import ceil_div

_PROGRAM = Program("update.cl")
_SLOTS = 48  # two pointers each, of the 1,024 bytes of arguments that OpenCL promises
_MOST_VALUES = 2**25  # of several parameters, whose running values share a buffer


class Coefficients(NamedTuple):
    """In the order of the kernel's parameters."""

    largest_norm: float  # of all gradients together, if they are clipped
    scale: float  # of the gradient, after clipping
    l1: float
    l2: float
    beta1: float
    beta2: float
    delta: float


class Slot(NamedTuple):
    shape: Shape
    rate_mult: float = 1
    decay_mult: float = 1


class SlotRow(NamedTuple):
    """A slot as the kernels read it."""

    end_block: int
    size: int
    history: int  # where its running values start
    rate_mult: float
    decay_mult: float


class Batch:
    """Parameters that are updated together, each with `depth` running values in `history`."""

    def __init__(self, rule: str, slots: Sequence[Slot], depth: int) -> None:
        self.slots = slots
        self._program = _PROGRAM.specialised(RULE=rule)
        self._counts = [math.prod(slot.shape) for slot in slots]
        self._starts = list(itertools.accumulate(self._counts, initial=0))
        self._running = [View.zeros(self._starts[-1]) for _ in range(depth)]
        self._tables: dict[int, tuple[View, int]] = {}
        self.history = [
            [flat[start:stop].reshape(*slot.shape) for flat in self._running]
            for slot, (start, stop) in zip(slots, itertools.pairwise(self._starts))
        ]

    @classmethod
    def all_of(cls, rule: str, slots: Sequence[Slot], depth: int) -> Iterator[Batch]:
        """Cut parameters, in their order, into as few batches as there can be."""
        first, values = 0, 0
        for index, slot in enumerate(slots):
            values += (count := math.prod(slot.shape))
            if index - first == _SLOTS or (values > _MOST_VALUES and index > first):
                yield cls(rule, slots[first:index], depth)
                first, values = index, count
        if slots:
            yield cls(rule, slots[first:], depth)

    def update(
        self,
        weights: Sequence[View],
        grads: Sequence[View],
        rate: View,
        squared_norm: View | None,
        coefficients: Coefficients,
        keep: bool,
    ) -> None:
        """Change the weights and their running values, unless a fault has been recorded.

        `squared_norm` is the sum of all squared gradients, for clipping. The gradients are left
        holding the update if `keep` is set, and else zero.
        """
        views = (*(*self._running, None)[:2], squared_norm, rate)
        buffers = (*_padded(weights), *_padded(grads))
        self._launch("update", *views, *coefficients, keep, None, *buffers)

    def clear(self, grads: Sequence[View]) -> None:
        self._launch("clear_gradients", *_padded(grads))

    def take_room(self, others: Sequence[View]) -> None:
        """Bring the batch's own memory and `others` to the device, so that `update` needs none."""
        for view in (*self._running, self._table()[0], *others):
            view.memory.buffer(current(), write=False)

    def _table(self) -> tuple[View, int]:
        """Return the slots as the kernels read them, and the number of blocks."""
        span = 8192 if current().cpu_kernels else 1024  # as in slots.cl
        if span not in self._tables:
            table, end_block = bytearray(), 0
            for slot, size, history in zip(self.slots, self._counts, self._starts):
                end_block += ceil_div(size, span)
                row = SlotRow(end_block, size, history, slot.rate_mult, slot.decay_mult)
                table += struct.pack("3i2f", *row)
            self._tables[span] = View.of(np.frombuffer(table, np.float32)), end_block
        return self._tables[span]

    def _launch(self, kernel: str, *arguments: object) -> None:
        table, blocks = self._table()
        group = 1 if current().cpu_kernels else min(64, self._program.largest_group(kernel))
        self._program.launch(kernel, blocks * group, table, *arguments, group=group)


def require_finite(value: View, fault: Fault, detail: int) -> None:
    """Record `fault` if a single value is NaN or infinite."""
    _PROGRAM.specialised(RULE="sgd").launch("require_finite", 1, value, detail, fault, group=1)


def _padded(views: Sequence[View]) -> list[View | None]:
    return [*views, *[None] * (_SLOTS - len(views))]
