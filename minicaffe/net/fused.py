"""Runs the steps of a plan, each on the views that it was given."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from minicaffe.blob import Blob
from minicaffe.errors import MinicaffeError
from minicaffe.net.node import Node
from minicaffe.ops import rearrange
from minicaffe.ops.channelwise_cpu import Channelwise, Prologue
from minicaffe.ops.epilogue import Composer, Epilogue
from minicaffe.plan.steps import Step
from minicaffe.plan.traits import Layout, Role

T = TypeVar("T")
Composers = dict[tuple[int, ...], Composer]  # by a step's layers. They outlast a change of shape.


class Task:
    """A step whose operands are views."""

    def __init__(self, step: Step, nodes: Sequence[Node], composers: Composers) -> None:
        self.step = step
        self._own = [nodes[number] for number in step.layers]
        self._prologue = step.prologue and Task(step.prologue, nodes, composers)
        self._composers = composers
        self.nodes: list[Node] = [*(self._prologue.nodes if self._prologue else ()), *self._own]

    @property
    def repeats(self) -> bool:
        return self.step.is_copy or self._own[0].layer.traits.repeats

    def __call__(self) -> None:
        blamed(self._own[0], self._forward)

    def _forward(self) -> None:
        step, first = self.step, self._own[0]
        if step.is_copy:
            rearrange.copy(step.tops[0], step.bottoms[0])
        elif step.layout is Layout.OWN:
            first.forward()
        elif step.role is Role.PLAIN:
            bottom = [*map(Blob.over, step.bottoms), *first.bottom[len(step.bottoms) :]]
            first.layer.forward(bottom, list(map(Blob.over, step.tops)))
        else:
            first.before_forward()
            self._forward_fused()
            self._own[-1].after_forward()

    def _forward_fused(self) -> None:
        step, layer, (y,) = self.step, self._own[0].layer, self.step.tops
        if self._prologue:
            x, prologue = self._prologue.step.bottoms[0], self._prologue._as_prologue()
            layer.forward_after(prologue, y, x, self._epilogue())
        elif step.role is Role.PRODUCER:
            layer.forward_fused(y, step.bottoms[0], self._epilogue())
        else:
            rearrange.apply(self._epilogue(), y, step.bottoms[0])

    def _as_prologue(self) -> Prologue:
        step, layer = self.step, self._own[0].layer
        if layer.traits.is_prologue:
            work = blamed(self._own[0], layer.channelwise)
        else:
            work = Channelwise.copy(step.bottoms[0].shape)
        return Prologue(work._replace(epilogue=self._epilogue()), step.tops[0])

    def _epilogue(self) -> Epilogue:
        step = self.step
        stages = [blamed(node, node.layer.epilogue) for node in self._own]
        if step.layers not in self._composers:
            self._composers[step.layers] = Composer()
        whole = self._composers[step.layers](stages)
        if not (step.residual or step.scaled or step.raw):
            return whole
        bias = stages[0].shift if step.raw else None
        return whole._replace(residual=step.residual, scaled=step.scaled, raw=step.raw, bias=bias)


def blamed(node: Node, work: Callable[[], T]) -> T:
    """Do a layer's work, and put its name on what goes wrong."""
    try:
        return work()
    except MinicaffeError as error:
        node.layer.locate(error)
        raise


def fused_backward(chain: Sequence[Node]) -> list[Node]:
    """Return the start of a step's layers, if its producer can run backward through them all.

    That is a scale and a shift, then perhaps a plain slope. In place, their gradients are one blob.
    """
    producer, *followers = chain
    if not (
        producer.layer.traits.fuses_backward and followers and followers[0].layer.affine_grads()
    ):
        return []
    joined = list(chain[:2])
    if followers[1:] and followers[1].layer.traits.role is Role.ACTIVATION:
        slope = (stage := followers[1].layer.epilogue()).slope
        joined += followers[1:2] if slope >= 0 and stage == Epilogue(slope=slope) else []
    while joined and not all(
        node.top == producer.top and node.runs_backward and node.propagate_down[0]
        for node in joined
    ):
        joined.pop()
    return joined if len(joined) > 1 else []


def run_backward(chain: Sequence[Node]) -> None:
    """Run one layer backward, or those that `fused_backward` returned."""
    producer, *followers = chain
    if not followers:
        blamed(producer, producer.backward)
        return
    for node in chain:
        blamed(node, node.require_forward)
    epilogue = Composer()([node.layer.epilogue() for node in followers])
    blobs, grads = (producer.backward_top[0], producer.bottom[0]), followers[0].layer.affine_grads()
    assert grads is not None
    blamed(producer, lambda: producer.layer.backward_fused(*blobs, epilogue, *grads))
