"""Runs a copy of a net both ways, a layer at a time, and keeps every value and gradient."""

import math
from collections.abc import Container, Iterable

import numpy as np

from minicaffe.blob import Blob
from minicaffe.convert.compare import largest
from minicaffe.convert.torch.walk import Program, Top, is_blocked
from minicaffe.convert.twin import twin_of
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.forks.detection import result_files
from minicaffe.net.fused import blamed
from minicaffe.net.node import Node

# A gradient this much smaller than the one that it came from has lost its digits to cancellation.
_CANCELLED = 1e-2
_ROUNDED = 1e-3  # smaller values may be all rounding, as in exp(x) - 1
_TINY = 1e-30  # near where floats lose digits


class Trace:
    """The net itself stays as it is, and need not be one that runs backward.

    The gradients are those of the total loss plus, for other outputs, the sum of `seeds` times
    the values. A floor is the least size against which an error is to be measured.
    """

    def __init__(self, program: Program) -> None:
        self.values: dict[Top, np.ndarray] = {}
        self.value_floors: dict[BaseLayer, float] = {}
        self.seeds: dict[Top, np.ndarray] = {}
        self.gradients: dict[Top, np.ndarray] = {}
        self.floors: dict[Top, float] = {}
        self.layer_floors: dict[BaseLayer, float] = {}  # for the gradients of the parameters
        sources = {top.node for top in program.inputs.values()}
        _, twins = twin_of(program.wiring, sources, force_backward=True)
        self.params = {node.layer: twin.layer.blobs for node, twin in twins.items()}
        outputs = {output.top: output.loss_weight for output in program.outputs.values()}
        with result_files.paused():
            self._forward(twins, outputs)
        random = np.random.default_rng(0)
        for top, weight in outputs.items():
            shape = self.values[top].shape
            self.seeds[top] = np.full(shape, weight or random.standard_normal(shape), np.float32)
        self._backward(twins)

    def _forward(self, twins: dict[Node, Node], outputs: Container[Top]) -> None:
        for node, twin in twins.items():
            given = max((largest(blob.values.read()) for blob in twin.bottom), default=1)
            self.value_floors[node.layer] = min(max(given, _ROUNDED), 1)
            blamed(twin, twin.forward)
            for blob, copy in zip(node.top, twin.top):
                if node.layer.type != "Split" or Top(node, blob) in outputs:
                    self.values[Top(node, blob)] = copy.values.read().copy()

    def _backward(self, twins: dict[Node, Node]) -> None:
        _clear(blob for twin in twins.values() for blob in twin.top)
        floors: dict[Blob, float] = {}
        for node, twin in reversed(twins.items()):
            floor = _TINY
            for blob, copy in zip(node.top, twin.top):
                top = Top(node, blob)
                if top in self.seeds:
                    copy.grads.write(copy.grads.read() + self.seeds[top])
                floor = max(floor, _CANCELLED * largest(copy.grads.read()))
                self.floors[top] = floors.pop(blob, _TINY)
                if node.layer.type == "Split":  # which has no line of its own
                    floor = max(floor, self.floors[top])
                else:
                    self.gradients[top] = copy.grads.read().copy()
            self.layer_floors[node.layer] = floor
            # What a random layer hands back cannot be compared.
            floors |= dict.fromkeys(node.bottom, math.inf if node.layer.traits.random else floor)
            if twin.layer.refuses_backward:
                twin.propagate_down = [False] * len(twin.bottom)
            blamed(twin, twin.backward)
            stops = enumerate(zip(twin.bottom, twin.propagate_down))
            _clear(blob for index, (blob, flows) in stops if not flows or is_blocked(node, index))


def _clear(blobs: Iterable[Blob]) -> None:
    for blob in blobs:
        blob.grads.write(0)
