"""Works out which layers run backward, and which of their bottoms get a gradient."""

from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Flow:
    """What the pass knows of a layer, and what it decides. Blobs are given by number."""

    bottoms: Sequence[int]
    tops: Sequence[int]
    has_gradient: Sequence[bool]  # per bottom: whether the layer can give it one
    reads: int | None  # how many bottoms' values it needs; of the rest, only the shapes
    requested: Sequence[bool]  # the definition's `propagate_down`, if it has any
    learns: bool
    has_loss: bool
    runs: bool = False
    propagate_down: list[bool] = field(default_factory=list)
    cut_off: list[int] = field(default_factory=list)  # bottoms that need a gradient and get none


def plan_backward(flows: Sequence[Flow], force: bool) -> None:
    """A gradient flows where something learnable lies below it and a loss lies above it."""
    learnable_below: set[int] = set()
    for flow in flows:
        below = [blob in learnable_below for blob in flow.bottoms]
        for index in range(len(below) if flow.reads is None else flow.reads, len(below)):
            below[index] &= flow.has_gradient[index]  # a shape is not learned
        flow.propagate_down = list(flow.requested or below)
        flow.runs = flow.learns or any(below)
        if flow.runs:
            learnable_below.update(flow.tops)

    under_loss: set[int] = set()
    without_gradient: set[int] = set()
    for flow in reversed(flows):
        feeds_loss = flow.has_loss or not under_loss.isdisjoint(flow.tops)
        if not feeds_loss or (flow.runs and without_gradient.issuperset(flow.tops)):
            flow.runs, flow.propagate_down = False, [False] * len(flow.bottoms)
        if feeds_loss:
            under_loss.update(flow.bottoms)
        for index, blob in enumerate(flow.bottoms):
            if flow.propagate_down[index] and not flow.has_gradient[index]:
                flow.propagate_down[index] = False
                flow.cut_off.append(index)
            if not flow.propagate_down[index]:
                without_gradient.add(blob)

    if force:
        for flow in flows:
            flow.runs, flow.propagate_down = True, list(flow.has_gradient)
