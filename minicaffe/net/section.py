"""Runs of layers whose shapes are known before they run: planned once, and then replayed."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Sequence

from minicaffe.blob import Watch
from minicaffe.device import Device, Memory, Tape, View, current
from minicaffe.device.memory import expect_overwrites
from minicaffe.net.describe import describe
from minicaffe.net.fused import Composers, Task, blamed, fused_backward, run_backward
from minicaffe.net.node import Node
from minicaffe.plan.fuse import fuse
from minicaffe.plan.layout import at_home
from minicaffe.plan.steps import Place, Step

Work = Callable[[], None]


class Section:
    """It plans again when one of its blobs has a new shape or memory, or the device changes."""

    def __init__(self, nodes: Sequence[Node], numbers: range) -> None:
        self._nodes, self._numbers = nodes, numbers
        self._own = nodes[numbers.start : numbers.stop]
        watched = list(filter(self._is_in_plan, self._own))
        self._blobs = list(
            dict.fromkeys(blob for node in watched for blob in (*node.bottom, *node.top))
        )
        self._watch = Watch([self._blobs, *(node.layer.blobs for node in watched)])
        self._device: Device | None = None  # that the work is for
        self._work: list[Work] = []

    def __call__(self) -> None:
        self.refresh()
        for work in self._work:
            work()

    def refresh(self) -> None:
        if self._watch.has_changed() or self._device is not current():
            self._device = None
            self._work = self._plan()
            self._watch.has_changed()  # planning reshapes
            self._device = current()

    def _is_in_plan(self, node: Node) -> bool:
        """Say whether the work holds on to a layer's views."""
        return True

    def _plan(self) -> list[Work]:
        raise NotImplementedError


class Forward(Section):
    """Leaves every value in its own blob, as a backward pass needs."""

    def __init__(self, nodes: Sequence[Node], numbers: range, composers: Composers) -> None:
        super().__init__(nodes, numbers)
        self._composers = composers
        self.tasks: list[Task] = []

    def _plan(self) -> list[Work]:
        self._follow_shapes()
        steps, homes = steps_at_home(self._nodes, self._numbers)
        self.tasks = self._tasks(steps, lambda place: place.view_of(homes[place.memory]))
        return self._sparing_uploads() + taped((task, task.repeats) for task in self.tasks)

    def _sparing_uploads(self) -> list[Work]:
        """A script may have written to an array that it read. Most are about to be overwritten."""
        if current().shares_memory:
            return []
        is_overwritten: dict[Memory, bool] = {}  # by its first use
        for node in self._own:
            for blob in (*node.bottom, *node.layer.blobs):
                is_overwritten.setdefault(blob.values.memory, False)
            fills = bool(node.bottom) and node.layer.traits.repeats
            for view in (blob.values for blob in node.top):
                is_overwritten.setdefault(view.memory, fills and view.count == view.memory.count)
        memories = [memory for memory, overwritten in is_overwritten.items() if overwritten]
        return [functools.partial(expect_overwrites, memories)]

    def _follow_shapes(self) -> None:
        for node in self._own:
            blamed(node, node.follow_shapes)

    def _tasks(self, steps: Sequence[Step], view: Callable[[Place], View]) -> list[Task]:
        return [Task(step.mapped(view, view), self._nodes, self._composers) for step in steps]


class Backward(Section):
    def _is_in_plan(self, node: Node) -> bool:
        return node.runs_backward and node.layer.traits.repeats

    def _plan(self) -> list[Work]:
        return taped(
            (functools.partial(run_backward, chain), chain[0].layer.traits.repeats)
            for chain in self._chains
        )

    @functools.cached_property
    def _chains(self) -> list[list[Node]]:
        return backward_chains(self._nodes, self._numbers)


def steps_at_home(nodes: Sequence[Node], numbers: range) -> tuple[list[Step], list[Memory]]:
    layers, values, homes = describe(nodes, numbers, None, channels_last=False)
    return at_home(fuse(layers, values), values), homes


def backward_chains(nodes: Sequence[Node], numbers: range) -> list[list[Node]]:
    """Return the layers that run backward, last first. Those that do so as one come together."""
    chains = {nodes[number]: [nodes[number]] for number in numbers if nodes[number].runs_backward}
    for step in steps_at_home(nodes, numbers)[0]:
        if joined := fused_backward([nodes[number] for number in step.layers]):
            chains[joined[0]] = joined
            for node in joined[1:]:
                del chains[node]
    return list(reversed(chains.values()))


def taped(pieces: Iterable[tuple[Work, bool]]) -> list[Work]:
    """Put each run of pieces that repeat on a tape."""
    work: list[Work] = []
    for repeats, group in itertools.groupby(pieces, key=operator.itemgetter(1)):
        run = [piece for piece, _ in group]
        work += [Tape(functools.partial(run_in_order, run))] if repeats else run
    return work


def run_in_order(pieces: Iterable[Work]) -> None:
    for piece in pieces:
        piece()
