"""Runs a range of a net's layers, forward or backward."""

from __future__ import annotations

from collections.abc import Callable

from minicaffe.errors import MinicaffeError, OutOfMemoryError
from minicaffe.net.node import Node
from minicaffe.net.steps import fuse
from minicaffe.net.wiring import Wiring

Hook = Callable[[int], None]


class Passes:
    """Queues the work and does not wait for it. Callers hold a `public_call`."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring = wiring
        self.nodes = wiring.nodes
        self.steps = fuse(self.nodes)
        self._step_ends = {first + len(s.nodes) - 1: s for first, s in self.steps.items()}
        # Each gets the layer's number. With a hook in place the layers run singly.
        self.before_forward: list[Hook] = []
        self.after_forward: list[Hook] = []
        self.before_backward: list[Hook] = []
        self.after_backward: list[Hook] = []

    def reshape(self) -> None:
        for node in self.nodes:
            try:
                node.reshape()
            except MinicaffeError as error:
                raise self._explained(error, node)  # noqa: B904 (it is the same error)

    def forward(self, start: int = 0, end: int | None = None) -> None:
        end = len(self.nodes) - 1 if end is None else end
        steps = {} if self.before_forward or self.after_forward else self.steps
        index = start
        try:
            while index <= end:
                node, step = self.nodes[index], steps.get(index)
                if step and index + len(step.nodes) - 1 <= end:
                    for node in step.nodes:
                        node.follow_shapes()
                    step.forward()
                    index += len(step.nodes)
                else:
                    _run(self.before_forward, index)
                    node.forward()
                    _run(self.after_forward, index)
                    index += 1
        except MinicaffeError as error:
            raise self._explained(error, node)  # noqa: B904

    def backward(self, start: int | None = None, end: int = 0) -> None:
        index = len(self.nodes) - 1 if start is None else start
        steps = {} if self.before_backward or self.after_backward else self._step_ends
        try:
            while index >= end:
                node, step = self.nodes[index], steps.get(index)
                if step and index - len(step.nodes) + 1 >= end:
                    step.backward()
                    index -= len(step.nodes)
                else:
                    _run(self.before_backward, index)
                    if node.runs_backward:
                        node.backward()
                    _run(self.after_backward, index)
                    index -= 1
        except MinicaffeError as error:
            raise self._explained(error, node)  # noqa: B904

    def _explained(self, error: MinicaffeError, node: Node) -> MinicaffeError:
        if isinstance(error, OutOfMemoryError) and not error.located:
            total = self.wiring.memory_needed() / 2**20
            error.args = (f"{error} The whole net needs {total:.0f} MB; lower the batch size.",)
        return node.layer.locate(error)


def _run(hooks: list[Hook], index: int) -> None:
    for hook in hooks:
        hook(index)
