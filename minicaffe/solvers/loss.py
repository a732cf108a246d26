"""The training loss. It is summed and checked on the device, and read only to be shown."""

import functools
from collections.abc import Sequence

import numpy as np

from minicaffe.device import Fault, View
from minicaffe.errors import TrainingError
from minicaffe.net.node import Node
from minicaffe.net.wiring import Wiring
from minicaffe.ops.reduce import dot
from minicaffe.ops.update import require_finite

ADVICE = "If the data are sound, lower base_lr or set clip_gradients."


class LossWindow:
    """The losses of the last `size` iterations."""

    def __init__(self, wiring: Wiring, size: int) -> None:
        self._tops = [
            blob
            for node in wiring.nodes
            for blob, weight in zip(node.top, node.loss_weights)
            if weight
        ]
        self._losses = View.zeros(size)
        self._fault = Fault(functools.partial(_explain, wiring.nodes))
        self._begun = 0
        self._adds = False

    def clear(self) -> None:
        self._begun = 0

    def begin_iteration(self) -> None:
        self._begun += 1
        self._adds = False

    def add_pass(self, share: float, iteration: int) -> None:
        """Add the loss of the forward pass just queued. One that is not finite is a fault."""
        total = self._current()
        for blob in self._tops:  # a top's gradient holds its loss weight
            values, weights = blob.values.reshape(-1), blob.grads.reshape(-1)
            dot(total, x=values, y=weights, scale=share, accumulate=self._adds)
            self._adds = True
        require_finite(total, self._fault, iteration)

    def latest(self) -> float:
        return self._current().read().item()

    def _current(self) -> View:
        index = (self._begun - 1) % self._losses.count
        return self._losses[index : index + 1]

    def mean(self) -> float:
        return float(self._losses.read()[: max(self._begun, 1)].mean(dtype=np.float64))


def is_finite(view: View) -> bool:
    values = view.read()  # the extremes need no second array of this size
    return bool(np.isfinite([values.min(initial=0), values.max(initial=0)]).all())


def _explain(nodes: Sequence[Node], loss: float, iteration: int) -> TrainingError:
    return TrainingError(
        f"the loss is {loss:g} at iteration {iteration}, so training has stopped. "
        f"{_first_affected(nodes)} {ADVICE}"
    )


def _first_affected(nodes: Sequence[Node]) -> str:
    """The solver queues no further forward pass, so the blobs still hold the one that failed."""
    for index, node in enumerate(nodes):
        if not _weights_are_finite(node):
            return _blame(node, "weights")
        if not all(is_finite(blob.values) for blob in node.top):
            chain = [node, *(later for later in nodes[index + 1 :] if _overwrites(later, node))]
            return _first_of(chain)
    return "Every blob is finite, but their weighted sum is too large."


def _first_of(chain: Sequence[Node]) -> str:
    """Tell apart layers that all wrote one blob, by running them again if their input remains."""
    first = chain[0]
    if len(chain) > 1 and first.bottom:
        for node in chain:
            if not _weights_are_finite(node):
                return _blame(node, "weights")
            node.forward()
            if not all(is_finite(blob.values) for blob in node.top):
                return _blame(node, "outputs")
    in_place = " An in-place layer after it may have caused that." if len(chain) > 1 else ""
    return _blame(first, "outputs") + in_place


def _overwrites(later: Node, node: Node) -> bool:
    return any(blob in node.top for blob in later.top)


def _weights_are_finite(node: Node) -> bool:
    layer = node.layer
    learned = [blob for index, blob in enumerate(layer.blobs) if index not in layer.statistics]
    return all(is_finite(blob.values) for blob in learned)


def _blame(node: Node, what: str) -> str:
    where = node.layer.definition.describe()
    return f"The first layer affected is {where}, whose {what} are not finite."
