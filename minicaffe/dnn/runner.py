"""Wires a table's layers for the inputs at hand, and runs them as far as is asked."""

from collections.abc import Container, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from minicaffe.dnn import custom
from minicaffe.dnn.table import Row, Table
from minicaffe.errors import FileError
from minicaffe.formats.blobs import StoredBlob
from minicaffe.layers.base import BaseLayer
from minicaffe.net import weights
from minicaffe.net.engine import Engine
from minicaffe.net.node import Node
from minicaffe.net.recent import Recent
from minicaffe.net.wiring import wire
from minicaffe.proto.caffe_pb2 import NetParameter, NetState
from minicaffe.proto.definition import LayerDefinition, NetDefinition

_MOST_ENGINES = 4  # each has the memory of a lean pass


class Runner:
    """Callers hold a `public_call`."""

    def __init__(
        self,
        table: Table,
        inputs: Mapping[str, np.ndarray],
        classes: Mapping[str, type],
        source: str,
    ) -> None:
        layers = [_shaped(layer, inputs) for layer in table.inputs]
        unweighted = (row.definition.param for row in table.rows if not row.weights)
        borrowed = {spec.name for param in unweighted for spec in param.param}
        layers += [_unshared(_definition(row, classes), borrowed) for row in table.rows]
        self._wiring = wire(NetDefinition(NetParameter(), layers), NetState(), forward_only=True)
        self._engines: Recent[Engine] = Recent(_MOST_ENGINES)
        self._numbers = {node.layer.name: n for n, node in enumerate(self._wiring.nodes)}
        self._source = source

        stored = [
            (row.definition.param.name, _fitted(row.weights, self._node(row).layer))
            for row in table.rows
            if row.definition.param.type not in classes
        ]
        matches = weights.match_stored(self._wiring, stored, source)
        weights.fill(self._wiring, matches)
        weights.load(matches)
        filled = weights.memories(matches)
        self._unfilled = [
            param.layer
            for param in self._wiring.params
            if param.blob.values.memory not in filled and not weights.is_constant(param)
        ]
        for name, array in inputs.items():
            self.set_input(name, array)

    def set_input(self, name: str, array: np.ndarray) -> None:
        blob = self._wiring.by_name[name]
        blob.reshape(array.shape)
        blob.values.write(array)

    def inputs(self) -> dict[str, np.ndarray]:
        by_name = self._wiring.by_name
        return {name: by_name[name].values.read().copy() for name in self._wiring.inputs}

    def run(self, rows: Sequence[Row]) -> list[list[np.ndarray]]:
        """Return copies of each row's results."""
        end = max(self._numbers[row.definition.param.name] for row in rows)
        if unfilled := [layer for layer in self._unfilled if self._numbers[layer.name] <= end]:
            raise FileError(
                f"the layer(s) {weights.listed(unfilled)} got no weights from {self._source}. "
                "Read the net with its .caffemodel, or assign getLayer(id).blobs."
            )
        keep = frozenset(name for row in rows for name in row.results)
        engine = self._engines.get(keep) or self._engines.put(keep, Engine(self._wiring, keep))
        engine.forward(end=end)
        return [self._results(row) for row in rows]

    def _node(self, row: Row) -> Node:
        return self._wiring.nodes[self._numbers[row.definition.param.name]]

    def _results(self, row: Row) -> list[np.ndarray]:
        arrays = [self._wiring.by_name[name].values.read() for name in row.results]
        node = self._node(row)
        if node.layer.type == "DetectionOutput":
            each = max(node.layer.param.detection_output_param.keep_top_k, 1)
            return [_padded(arrays[0], node.bottom[0].num * each)]
        return [array.copy() for array in arrays]


def _shaped(layer: LayerDefinition, inputs: Mapping[str, np.ndarray]) -> LayerDefinition:
    param = deepcopy(layer.param)
    param.ClearField("input_param")
    for name in param.top:
        param.input_param.shape.add(dim=inputs[name].shape)
    return replace(layer, param=param)


def _definition(row: Row, classes: Mapping[str, type]) -> LayerDefinition:
    if cls := classes.get(row.definition.param.type):
        return custom.run_by(cls, row.definition, row.arrays())
    return row.definition


def _unshared(layer: LayerDefinition, borrowed: Container[str]) -> LayerDefinition:
    """In OpenCV each layer has weights of its own. Only one that got none takes another's."""
    param = deepcopy(layer.param)
    for spec in param.param:
        if spec.name not in borrowed:
            spec.ClearField("name")
    return replace(layer, param=param)


def _fitted(stored: Sequence[StoredBlob], layer: BaseLayer) -> list[StoredBlob]:
    """OpenCV overlooks axes of size 1, and takes weights without a bias to have none."""
    fitted = list(stored)
    for index, (blob, param) in enumerate(zip(stored, layer.blobs)):
        if blob.values.squeeze().shape == tuple(size for size in param.shape if size != 1):
            fitted[index] = StoredBlob(blob.values.reshape(param.shape))
    if (len(stored), len(layer.blobs)) == (1, 2):
        fitted.append(StoredBlob(np.zeros(layer.blobs[1].shape, np.float32)))
    return fitted


def _padded(detections: np.ndarray, count: int) -> np.ndarray:
    """Return at least `count` rows: the detections by image and falling score, and then zeros."""
    rows = detections[0, 0][detections[0, 0, :, 1] >= 0]
    padded = np.zeros((1, 1, max(count, len(rows)), rows.shape[1]), np.float32)
    padded[0, 0, : len(rows)] = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
    return padded
