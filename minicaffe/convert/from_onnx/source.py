"""An ONNX file as plain data: its nodes, the shapes of its tensors, and its constants."""

import copy
import importlib
import math
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from minicaffe import optional
from minicaffe.errors import FileError, UsageError, did_you_mean, printable, shape_text
from minicaffe.formats import files
from minicaffe.formats.files import StrPath

Shape = tuple[int, ...]
Axis = tuple[str, int]  # an input's name, and the number of one of its axes
_OWN_DOMAINS = ("", "ai.onnx")
_OF_SHAPES = ("Shape", "Size")
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "If", "Loop", "Scan", "Sequence")
_RESHAPES = ("Reshape", "Flatten", "Squeeze", "Identity")
_REGION = (0, 32, 32, 128, 128)  # the most that its image and its corners can be
_MOST_VALUES = 2**31 - 1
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
        self._model, self.files = _load(onnx, self.path)
        graph = self._model.graph
        versions = [one.version for one in self._model.opset_import if one.domain in _OWN_DOMAINS]
        self.name, self.opset = graph.name, max(versions, default=1)
        self._weights = {tensor.name: tensor for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in self._weights]
        self.inputs = self._input_shapes(inputs, shapes)
        self.outputs: list[str] = list(dict.fromkeys(value.name for value in graph.output))
        self.free_axes = [
            (value.name, axis)
            for value in inputs
            for axis, size in enumerate(_sizes(value) or [0] * len(self.inputs[value.name]))
            if not size
        ]

        self.nodes: list[Node] = []
        self._constants = set(self._weights)
        nodes = list(map(self._node, graph.node))
        taken: set[str] = set()
        for stored in graph.node:  # ONNX allows a name twice, and ONNX Runtime does not
            stored.name = "" if stored.name in taken else stored.name
            taken.add(stored.name)
        for node in nodes:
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

    def grown(self, axes: Collection[Axis], step: int) -> "Source":
        """Return the same model with other sizes on these axes."""
        other = copy.copy(self)
        other.inputs = {
            name: tuple(size + step * ((name, axis) in axes) for axis, size in enumerate(shape))
            for name, shape in self.inputs.items()
        }
        return other

    def random_inputs(self) -> dict[str, np.ndarray]:
        random = np.random.default_rng(0)
        inputs = {name: random.random(shape, np.float32) for name, shape in self.inputs.items()}
        regions: set[str] = set()
        for node in reversed(self.nodes):
            if node.type == "MaxRoiPool":
                regions.update(node.inputs[1:])
            elif node.type in _RESHAPES and regions.intersection(node.outputs):
                regions.update(node.inputs)
        for name in regions.intersection(inputs):  # a region must name an image that is there
            inputs[name] *= np.resize(_REGION, inputs[name].shape)
        return inputs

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
        try:
            found = self._fetch([*asked, *folded], self.random_inputs())
        finally:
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
        try:
            values = {
                a.name: _text(self._onnx.helper.get_attribute_value(a)) for a in node.attribute
            }
        except ValueError as error:
            raise FileError(f"{self.path}: the {_WHAT} is damaged: {error}") from error
        kind = node.op_type if node.domain in _OWN_DOMAINS else f"{node.domain}.{node.op_type}"
        name = node.name or next(iter(node.output), kind)
        return Node(name, kind, [*node.input, *_read_within(node)], list(node.output), values)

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
                kinds = {number: name for name, number in self._onnx.TensorProto.DataType.items()}
                kind = kinds.get(kind, "an unknown type")
                raise UsageError(f"{about} holds {kind}, but a blob holds FLOAT")
            shape = tuple(given.get(value.name) or [size or not i for i, size in enumerate(sizes)])
            if not all(shape) or not (shape or value.type.tensor_type.HasField("shape")):
                found = " x ".join(str(size or "?") for size in sizes) or "of any shape"
                raise UsageError(f"{about} is {found}. Give its shape with --shape.")
            if sizes and (
                len(shape) != len(sizes) or [a and b for a, b in zip(sizes, shape)] != sizes
            ):
                raise UsageError(f"{about} has sizes that rule out {shape_text(shape)}")
            shapes[value.name] = shape = tuple(map(int, shape))
            if min(shape, default=1) < 1 or math.prod(shape) > _MOST_VALUES:
                raise UsageError(f"{about} is {shape_text(shape)}, which no blob can be")
        return shapes


def _sizes(value: Any) -> list[int]:
    """A size that is free is 0."""
    return [max(axis.dim_value, 0) for axis in value.type.tensor_type.shape.dim]


def _read_within(node: Any) -> list[str]:
    """Return the names that the branches of an If, or a loop's body, read."""
    names = []
    for graph in (attribute.g for attribute in node.attribute):
        own = {value.name for value in (*graph.input, *graph.initializer)}
        own.update(name for inner in graph.node for name in inner.output)
        read = [name for inner in graph.node for name in (*inner.input, *_read_within(inner))]
        names += [name for name in read if name not in own]
    return names


def _mend_text(message: Any) -> None:
    """Escape what is not UTF-8, for which protobuf hands out bytes."""
    for field, value in message.ListFields():
        is_list = hasattr(value, "extend")
        if field.message_type:
            for inner in value if is_list else [value]:
                _mend_text(inner)
        elif field.type == field.TYPE_STRING and is_list:
            value[:] = map(_text, value)
        elif field.type == field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, _text(value))


def _text(value: Any) -> Any:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _load(onnx: Any, path: str) -> tuple[Any, list[Path]]:
    """Return the model, and the files that it came from."""
    try:
        model = onnx.ModelProto.FromString(files.read_bytes(path, _WHAT))
    except DecodeError:
        model = onnx.ModelProto()
    if not (model.graph.output and model.opset_import):
        raise FileError(f"{path}: the {_WHAT} is cut off, damaged or of another kind")
    _mend_text(model)
    if model.functions:
        try:
            model = importlib.import_module("onnx.inliner").inline_local_functions(model)
        except (RuntimeError, ValueError, onnx.checker.ValidationError) as error:
            raise FileError(f"{path}: cannot expand the model's functions: {error}") from error
    folder = Path(path).parent
    entries = [entry for tensor in model.graph.initializer for entry in tensor.external_data]
    beside = [folder / entry.value for entry in entries if entry.key == "location"]
    try:
        onnx.load_external_data_for_model(model, str(folder))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise FileError(f"{path}: cannot read the weights that lie beside it: {error}") from error
    return model, [Path(path), *beside]
