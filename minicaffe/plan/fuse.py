"""Joins neighbouring layers into steps, so that one kernel does the work of all."""

from collections import Counter
from collections.abc import Callable, Sequence

from minicaffe.plan.steps import Fate, Step, Use, Value
from minicaffe.plan.traits import Layout, Role

# The stages of an epilogue, in their order. Any number of them may be AFFINE.
_STAGES = {Role.PRODUCER: 0, Role.AFFINE: 1, Role.SUM: 2, Role.ACTIVATION: 3}


def fuse(layers: Sequence[Step], values: Sequence[Value]) -> list[Step]:
    """Take steps of one layer each, and return them with epilogues and prologues joined."""
    readers = Counter(use.value for layer in layers for use in layer.reads())

    def is_needed(use: Use) -> bool:
        """By anybody but the one layer that comes next."""
        value = values[use.value]
        return readers[use.value] > 1 or value.fate is not Fate.HIDDEN or value.saved is not None

    chains: list[Step] = []
    last = Role.PLAIN
    for layer in layers:
        longer = _followed(chains[-1], last, layer, values, is_needed) if chains else None
        if longer:
            chains[-1] = longer
        elif layer.role is Role.SUM:
            chains.append(layer._replace(bottoms=layer.bottoms[:1], residual=layer.bottoms[1]))
        else:
            chains.append(layer)
        last = layer.role

    steps: list[Step] = []
    for chain in chains:
        if steps and _is_prologue(steps[-1], chain):
            first = steps.pop()
            first = first if is_needed(first.tops[0]) else first._replace(tops=(None,))
            chain = chain._replace(prologue=first)
        steps.append(chain)
    return steps


def _followed(
    chain: Step, last: Role, layer: Step, values: Sequence[Value], is_needed: Callable[[Use], bool]
) -> Step | None:
    """Return the chain with `layer` as the next stage of its epilogue, if it can be that."""
    if last not in _STAGES or layer.role not in _STAGES:
        return None
    if _STAGES[layer.role] <= _STAGES[last] and not layer.role is last is Role.AFFINE:
        return None
    (between,), (top,) = chain.tops, layer.tops
    if layer.bottoms.count(between) != 1:
        return None
    if layer.role is Role.SUM:
        residual = layer.bottoms[1 - layer.bottoms.index(between)]
        if residual == chain.raw or values[residual.value].home == values[top.value].home:
            return None
        chain = chain._replace(residual=residual)
    if is_needed(between):
        if last is Role.PRODUCER and layer.role is Role.AFFINE:
            chain = chain._replace(raw=between)
        elif last is not Role.SUM and layer.role is not Role.AFFINE:
            chain = chain._replace(scaled=between)
        else:
            return None
    return chain._replace(layers=chain.layers + layer.layers, tops=layer.tops)


def _is_prologue(first: Step, second: Step) -> bool:
    can_feed = first.is_prologue and not (first.residual or first.prologue)
    is_laid_out = first.layout in (Layout.PIXELS, Layout.EITHER) and second.layout is Layout.PIXELS
    makes_residual = second.residual in first.writes()  # a step reads only what is there before it
    can_take = second.takes_prologue and first.tops == second.bottoms
    return can_feed and can_take and is_laid_out and not makes_residual
