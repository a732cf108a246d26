"""An ONNX file as plain data: its nodes, the shapes of its tensors, and its constants."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe import optional
from minicaffe.errors import FileError, UsageError, did_you_mean, printable, shape_text
from minicaffe.formats import files
from minicaffe.formats.files import StrPath

Shape = tuple[int, ...]
_OWN_DOMAINS = ("", "ai.onnx")
_OF_SHAPES = ("Shape", "Size")
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "If", "Loop", "Scan", "Sequence")
_WHAT = "ONNX model"


@dataclass
class Node:
    name: str
    type: str
    inputs: list[str]  # one that is left out is ""
    outputs: list[str]
    attributes: dict[str, Any]

    def describe(self) -> str:
        return printable(f'node "{self.name}" ({self.type})')


class Source:
    """What follows from weights and shapes alone is a constant. `nodes` has only the rest."""

    def __init__(self, path: StrPath, shapes: Mapping[str, Sequence[int]]) -> None:
        self.path = os.fspath(path)
        self._onnx = onnx = optional.require("onnx", "onnx", "Importing from ONNX")
        self._model = _load(onnx, self.path)
        graph = self._model.graph
        versions = [one.version for one in self._model.opset_import if one.domain in _OWN_DOMAINS]
        self.name, self.opset = graph.name, max(versions, default=1)
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in self._weights]
        self.inputs = self._input_shapes(inputs, shapes)
        self.outputs: list[str] = list(dict.fromkeys(value.name for value in graph.output))
        self.has_free_sizes = not all(size for value in inputs for size in _sizes(value)[1:])

        self.nodes: list[Node] = []
        self._constants = set(self._weights)
        for node in map(self._node, graph.node):
            is_known = self._constants.issuperset(filter(None, node.inputs))
            if node.type in _OF_SHAPES or (is_known and not node.type.startswith(_NEVER_CONSTANT)):
                self._constants.update(node.outputs)
            else:
                self.nodes.append(node)
        self.needed = set(self.outputs)
        for node in reversed(self.nodes):
            self.needed.update(node.inputs if self.needed.intersection(node.outputs) else ())
        self.needed.discard("")
        self.nodes = [node for node in self.nodes if self.needed.intersection(node.outputs)]

    def random_inputs(self) -> dict[str, np.ndarray]:
        random = np.random.default_rng(0)
        return {name: random.random(shape, np.float32) for name, shape in self.inputs.items()}

    def run(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Return the outputs, from ONNX Runtime."""
        return self._fetch(self.outputs, inputs)

    def probe(self) -> tuple[dict[str, np.ndarray], dict[str, Shape]]:
        """Run it once, and return the constants that are needed and the other tensors' shapes."""
        onnx, graph = self._onnx, self._model.graph
        names = sorted(self.needed - self._constants)
        folded = sorted(self.needed & self._constants - set(self._weights))
        asked = [f"{name} (its shape)" for name in names]
        sizes = len(graph.node), len(graph.output)
        graph.node.extend(onnx.helper.make_node("Shape", [a], [b]) for a, b in zip(names, asked))
        graph.output.extend(
            onnx.ValueInfoProto(name=name) for name in (*asked, *folded) if name not in self.outputs
        )
        found = self._fetch([*asked, *folded], self.random_inputs())
        del graph.node[sizes[0] :], graph.output[sizes[1] :]
        shapes = {name: tuple(found.pop(key).tolist()) for name, key in zip(names, asked)}
        for name in self.needed.intersection(self._weights):
            found[name] = onnx.numpy_helper.to_array(self._weights[name])
        return found, shapes

    def _fetch(self, names: list[str], inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        runtime = optional.require("onnxruntime", "onnx", "Importing from ONNX")
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
        try:
            contents = self._model.SerializeToString()
            session = runtime.InferenceSession(contents, options, ["CPUExecutionProvider"])
            return dict(zip(names, session.run(names, dict(inputs))))
        except Exception as error:  # its classes have no base of their own
            raise FileError(f"{self.path}: ONNX Runtime cannot run it: {error}") from error

    def _node(self, node: Any) -> Node:
        values = {one.name: self._onnx.helper.get_attribute_value(one) for one in node.attribute}
        values |= {key: v.decode(errors="replace") for key, v in values.items() if type(v) is bytes}
        kind = node.op_type if node.domain in _OWN_DOMAINS else f"{node.domain}.{node.op_type}"
        name = node.name or next(iter(node.output), kind)
        return Node(name, kind, list(node.input), list(node.output), values)

    def _input_shapes(
        self, inputs: list[Any], given: Mapping[str, Sequence[int]]
    ) -> dict[str, Shape]:
        names = [value.name for value in inputs]
        given = {name or next(iter(names), ""): shape for name, shape in given.items()}
        for name in given.keys() - names:
            raise UsageError(f'{self.path} has no input "{name}".{did_you_mean(name, names)}')
        shapes = {}
        for value in inputs:
            about, sizes = f'{self.path}: the input "{value.name}"', _sizes(value)
            if (kind := value.type.tensor_type.elem_type) != self._onnx.TensorProto.FLOAT:
                kind = self._onnx.TensorProto.DataType.Name(kind)
                raise UsageError(f"{about} holds {kind}, but a blob holds FLOAT")
            shape = tuple(given.get(value.name) or [size or not i for i, size in enumerate(sizes)])
            if not all(shape) or not (shape or value.type.tensor_type.HasField("shape")):
                found = " x ".join(str(size or "?") for size in sizes) or "of any shape"
                raise UsageError(f"{about} is {found}. Give its shape with --shape.")
            if sizes and [a and b for a, b in zip(sizes, shape)] != sizes:
                raise UsageError(f"{about} has sizes that rule out {shape_text(shape)}")
            shapes[value.name] = tuple(map(int, shape))
        return shapes


def _sizes(value: Any) -> list[int]:
    """A size that is free is 0."""
    return [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim]


def _load(onnx: Any, path: str) -> Any:
    try:
        model = onnx.ModelProto.FromString(files.read_bytes(path, _WHAT))
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import):
        raise FileError(f"{path}: the {_WHAT} is cut off, damaged or of another kind")
    try:
        onnx.load_external_data_for_model(model, os.path.dirname(path))  # noqa: PTH120
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise FileError(f"{path}: cannot read the weights that lie beside it: {error}") from error
    return model
