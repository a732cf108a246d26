"""Sections of a net that never runs backward, whose values may therefore lie anywhere."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from minicaffe.device import Memory, View, current
from minicaffe.net.describe import Fates, describe
from minicaffe.net.fused import Composers, Task
from minicaffe.net.node import Node
from minicaffe.net.recent import Recent
from minicaffe.net.section import Forward, Work, taped
from minicaffe.ops import rearrange
from minicaffe.plan.fuse import fuse
from minicaffe.plan.layout import lay_out
from minicaffe.plan.memory import assign_slots
from minicaffe.plan.resize import Cut, Sizes, resizer
from minicaffe.plan.steps import Place, Step
from minicaffe.plan.traits import Role

_MOST_SIZES = 32  # that keep their tapes. An image pyramid has about a dozen.
_MOST_PATTERNS = 8


class _Plan(NamedTuple):
    sizes: Sizes  # that it was made for
    steps: list[Step]
    owed: dict[int, Place]
    memories: dict[int, Memory]


class _Bound(NamedTuple):
    tasks: list[Task]
    work: list[Work]
    debts: list[tuple[Memory, Callable[[Memory], None]]]


class LaidOut(Forward):
    """A visible blob whose values lie elsewhere is owed them, and gets them if somebody looks."""

    def __init__(
        self, nodes: Sequence[Node], numbers: range, composers: Composers, fates: Fates
    ) -> None:
        super().__init__(nodes, numbers, composers)
        self._fates = fates
        self._slots: list[Memory] = []
        self._room = 0  # in the slots and the blobs
        self._plans: Recent[_Plan] = Recent(_MOST_PATTERNS)
        self._bounds: Recent[_Bound] = Recent(_MOST_SIZES)
        self._bound = _Bound([], [], [])

    def __call__(self) -> None:
        super().__call__()
        for memory, pay in self._bound.debts:
            memory.owe(pay)

    def _plan(self) -> list[Work]:
        self._follow_shapes()
        for memory, _ in self._bound.debts:  # their slots are about to be dealt out again
            memory.owe(None)
        shapes = [blob.values.shape for blob in self._blobs]
        homes = [blob.values.memory for blob in self._blobs]
        params = [blob.values.memory for node in self._own for blob in node.layer.blobs]
        key = (current(), *homes, *params, *shapes)
        if not (bound := self._bounds.get(key)):
            sizes = Sizes(shapes, [cut for node in self._own for cut in _cuts(node)])
            bound = self._bind(self._plan_for(sizes, homes), sizes)
        room = sum([memory.count for memory in (*self._slots, *homes)])
        if room != self._room:  # the other tapes would keep the smaller buffers alive
            self._bounds, self._room = Recent(_MOST_SIZES), room
        self._bound = self._bounds.put(key, bound)
        self.tasks = self._bound.tasks
        return self._bound.work

    def _plan_for(self, sizes: Sizes, homes: Sequence[Memory]) -> _Plan:
        key = (current(), *homes, sizes.pattern(), *[node.layer.layout() for node in self._own])
        if plan := self._plans.get(key):
            return plan
        layers, values, own = describe(
            self._nodes, self._numbers, self._fates, current().cpu_kernels
        )
        steps, owed = lay_out(fuse(layers, values), values, len(own))
        slots = assign_slots(steps, owed, len(own))
        self._slots += [Memory() for _ in slots.sizes[len(self._slots) :]]
        memories = dict(enumerate(own)) | {
            n: self._slots[slot] for n, slot in slots.numbers.items()
        }
        return self._plans.put(key, _Plan(sizes, steps, owed, memories))

    def _bind(self, plan: _Plan, sizes: Sizes) -> _Bound:
        resized, views = resizer(plan.sizes, sizes), dict[int, View]()

        def view(old: Place) -> View:
            if id(old) not in views:
                place, memory = resized(old), plan.memories[old.memory]
                memory.reserve(place.extent)
                views[id(old)] = place.view_of(memory)
            return views[id(old)]

        tasks = self._tasks(plan.steps, view)
        debts: list[tuple[Memory, Callable[[Memory], None]]] = [
            (plan.memories[home], functools.partial(_bring_home, view(place)))
            for home, place in plan.owed.items()
        ]
        work = self._sparing_uploads() + taped((task, task.repeats) for task in tasks)
        return _Bound(tasks, work, debts)


def _cuts(node: Node) -> list[Cut]:
    role = node.layer.traits.role
    if role is not Role.GATHERS and role is not Role.PICKS:
        return []
    whole, pieces = (node.top, node.bottom) if role is Role.GATHERS else (node.bottom, node.top)
    parts = node.layer.parts(node.bottom, node.top)
    return [Cut(part, piece.shape, whole[0].shape) for part, piece in zip(parts, pieces)]


def _bring_home(source: View, home: Memory) -> None:
    rearrange.copy(View(home, source.shape), source)
