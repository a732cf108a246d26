"""Sums up a net's outputs over batches, and words them as Caffe's logs do."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from minicaffe.device import current, public_call
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.net.node import weighted_loss
from minicaffe.solvers.average_precision import Tally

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


def detection_tables(net: Net) -> list[str]:
    """Return the outputs that a DetectionEvaluate layer makes."""
    layers = [node.layer for node in net.engine.nodes if node.layer.type == "DetectionEvaluate"]
    return [name for layer in layers for name in layer.param.top if name in net.outputs]


class Score:
    """The mean loss and outputs of the batches run so far.

    An output among `tables` gets its mean average precision in place of a mean.
    """

    def __init__(self, net: Net, tables: Sequence[str], ap_version: str) -> None:
        self._tallies = {name: Tally(name, ap_version) for name in tables}
        self._net = net
        self._batches = 0
        self._loss = 0.0
        self._sums: dict[str, np.ndarray] = {}

    @property
    def loss(self) -> float:
        return self._loss / max(self._batches, 1)

    @property
    def outputs(self) -> Outputs:
        means = {name: total / self._batches for name, total in self._sums.items()}
        precisions = {name: tally.mean() for name, tally in self._tallies.items() if self._batches}
        return {name: np.asarray(value) for name, value in sorted((means | precisions).items())}

    def by_class(self) -> dict[str, dict[int, float]]:
        """Return, for each table, the average precision of each class that has detections."""
        return {name: tally.by_class() for name, tally in self._tallies.items()}

    def lines(self, form: str, with_classes: bool) -> Iterator[str]:
        """Word the outputs. `form` has places for a line's `number` and `text`."""
        classes, numbers = self.by_class() if with_classes else {}, itertools.count()
        for name, values in self.outputs.items():
            yield from (f"class{key}: {value:g}" for key, value in classes.get(name, {}).items())
            for text in output_lines(self._net, {name: values}):
                yield form.format(number=next(numbers), text=text)

    def run_batch(self) -> Outputs:
        """Run one forward pass, and return its outputs but for the tables."""
        with public_call():
            self._net.loader.before_forward()
            self._net.engine.forward()
            self._loss += weighted_loss(self._net.engine.nodes)
            current().raise_fault()
            outputs = dict(read_outputs(self._net))
        for name, tally in self._tallies.items():
            tally.add(outputs.pop(name))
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
