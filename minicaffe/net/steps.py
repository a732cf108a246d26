"""Joins a layer with the layers after it, so that one kernel does the work of all.

Only values that in-place layers would overwrite go missing, so a script sees no difference.
"""

from __future__ import annotations

from collections.abc import Sequence

from minicaffe.device import Derived, View
from minicaffe.layers.activation import ReLU
from minicaffe.layers.batch_norm import BatchNorm
from minicaffe.layers.convolution import Convolution, Deconvolution
from minicaffe.layers.scale import Scale
from minicaffe.net.node import Node
from minicaffe.ops import conv
from minicaffe.ops.epilogue import Epilogue


class Step:
    """A producer that applies its followers as an epilogue. They run backward one by one."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self._epilogue: Derived[Epilogue] = Derived()
        self._channels = 0

    def forward(self) -> None:
        producer = self.nodes[0]
        producer.layer.forward_fused(producer.bottom, producer.top, self.epilogue())
        self.nodes[-1].after_forward()

    def backward(self) -> None:
        for node in reversed(self.nodes):
            if node.runs_backward:
                node.backward()

    def epilogue(self) -> Epilogue:
        """Return the followers as one epilogue."""
        sources = [blob.values.memory for node in self.nodes[1:] for blob in node.layer.blobs]
        channels = self.nodes[0].top[0].channels
        if channels != self._channels:
            self._epilogue, self._channels = Derived(), channels
            self._store = View.zeros(2, channels)
        return self._epilogue.get(sources, self._compose)

    def _compose(self) -> Epilogue:
        epilogue = Epilogue()
        for node in self.nodes[1:]:
            epilogue = epilogue.then(node.layer.epilogue(self._channels), self._store)
        return epilogue


class BatchNormStep(Step):
    """BatchNorm on a batch's statistics, then Scale and perhaps ReLU: one kernel each way."""

    def __init__(self, nodes: Sequence[Node], norm: BatchNorm) -> None:
        super().__init__(nodes)
        self._norm = norm

    def forward(self) -> None:
        node = self.nodes[0]  # the copy that it keeps is also the one that Scale's backward reads
        self._norm.normalise(node.bottom[0], node.top[0], self.epilogue(), node.backward_top[0])
        self.nodes[-1].after_forward()

    def backward(self) -> None:
        node, scale = self.nodes[0], self.nodes[1].layer
        node.require_forward()
        gradients = (scale.param_grads(0), scale.param_grads(1))
        self._norm.backward_fused(node.backward_top[0], node.bottom[0], self.epilogue(), *gradients)


class ConvolutionStep(Step):
    """A Convolution, then a ReLU with a top of its own, as models from converters have."""

    def __init__(self, nodes: Sequence[Node], convolution: Convolution, relu: ReLU) -> None:
        super().__init__(nodes)
        self._convolution, self._relu = convolution, relu

    def forward(self) -> None:
        first, second = self.nodes
        blobs = first.bottom[0], first.top[0], second.top[0]
        self._convolution.forward_with_relu(*blobs, self._relu.slope)
        second.after_forward()


def fuse(nodes: Sequence[Node]) -> dict[int, Step]:
    """Return the steps of more than one layer, by the number of their first."""
    steps = {}
    index = 0
    while index < len(nodes):
        step = _step_from(nodes, index)
        if step:
            steps[index] = step
        index += len(step.nodes) if step else 1
    return steps


def _step_from(nodes: Sequence[Node], index: int) -> Step | None:
    producer = nodes[index]
    if not producer.layer.takes_epilogue or len(producer.top) != 1 or any(producer.loss_weights):
        return None
    if producer.backward_bottom != producer.bottom:
        return None
    chain = [producer]
    while index + len(chain) < len(nodes) and _can_follow(chain, nodes[index + len(chain)]):
        chain.append(nodes[index + len(chain)])

    layers = [type(node.layer) for node in chain]
    if layers[:2] == [BatchNorm, Scale] and _keeps_top(producer) and producer.propagate_down[0]:
        assert isinstance(producer.layer, BatchNorm)
        has_relu = layers[2:3] == [ReLU] and chain[2].layer.backward_reads == ("top",)
        if all(node.runs_backward and node.propagate_down[0] for node in chain[: 2 + has_relu]):
            return BatchNormStep(chain[: 2 + has_relu], producer.layer)
    for length in range(1, len(chain)):  # stop at a value that a backward pass will read
        if _keeps_top(chain[length - 1]) or chain[length].backward_bottom != chain[length].bottom:
            chain = chain[:length]
            break
    return Step(chain) if len(chain) > 1 else _convolution_step(nodes[index : index + 2])


def _convolution_step(nodes: Sequence[Node]) -> Step | None:
    first, second = nodes[0], nodes[-1]
    convolution, relu = first.layer, second.layer
    if not (isinstance(convolution, Convolution) and isinstance(relu, ReLU) and relu.epilogue_kind):
        return None
    is_plain = convolution.kernels is conv and not isinstance(convolution, Deconvolution)
    is_pair = first.top == second.bottom == second.backward_bottom != second.top
    if is_plain and is_pair and not _keeps_top(first):
        return ConvolutionStep(nodes, convolution, relu)
    return None


def _can_follow(chain: Sequence[Node], node: Node) -> bool:
    return (
        node.layer.epilogue_kind is not None
        and node.bottom == node.top == chain[0].top
        and chain[-1].layer.epilogue_kind != "rectifier"
        and not any(node.loss_weights)
    )


def _keeps_top(node: Node) -> bool:
    return node.backward_top != node.top
