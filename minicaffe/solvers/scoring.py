"""Averages a net's outputs over batches, and words them as Caffe's logs do."""

from collections.abc import Iterator, Mapping

import numpy as np

from minicaffe.device import current, public_call
from minicaffe.glog import logger
from minicaffe.net.net import Net

Outputs = Mapping[str, np.ndarray]


def read_outputs(net: Net) -> Outputs:
    return {name: net.blobs[name].values.read().astype(np.float64) for name in net.outputs}


def output_lines(net: Net, outputs: Outputs, weighted: bool = True) -> Iterator[str]:
    """Yield `name = value` for each value of each output, with its share of the loss."""
    for name, values in outputs.items():
        weight = weighted and net.blob_loss_weights[name]
        for value in values.flat:
            share = f" (* {weight:g} = {weight * value:g} loss)" if weight else ""
            yield f"{name} = {value:g}{share}"


class Score:
    """The mean loss and outputs of the batches run so far."""

    def __init__(self, net: Net) -> None:
        self._net = net
        self._batches = 0
        self._loss = 0.0
        self._sums: dict[str, np.ndarray] = {}

    @property
    def loss(self) -> float:
        return self._loss / max(self._batches, 1)

    @property
    def outputs(self) -> Outputs:
        return {name: np.asarray(total / self._batches) for name, total in self._sums.items()}

    def run_batch(self) -> Outputs:
        """Run one forward pass, and return its outputs."""
        with public_call():
            self._loss += self._net._forward(0, len(self._net.layers) - 1)
            current().raise_fault()
            outputs = read_outputs(self._net)
        if not self._batches:
            self._sums = {name: np.zeros(values.shape) for name, values in outputs.items()}
        self._batches += 1
        for name, total in list(self._sums.items()):
            if total.shape == outputs[name].shape:
                total += outputs[name]
            else:
                logger.warning('The output "%s" has no mean, as its shape varies by batch', name)
                del self._sums[name]
        return outputs
