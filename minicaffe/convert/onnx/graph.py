"""An ONNX graph as plain data, and the view of it that a converter gets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from minicaffe.convert.site import LayerSite
from minicaffe.convert.table import Table
from minicaffe.errors import UsageError
from minicaffe.graph.names import claim
from minicaffe.layers.base import BaseLayer

OPSET = 13
FLOAT, INT64 = 1, 7  # ONNX's numbers for the types of a Cast
LOWEST = float(np.finfo(np.float32).min)
END = 2**31 - 1  # a Slice that stops here takes the rest of the axis


@dataclass(frozen=True)
class Tensor:
    """A blob at one point of the net."""

    name: str
    shape: tuple[int, ...]
    varying: frozenset[int] = frozenset()  # the axes whose size is known only at run time

    def size(self, axis: int) -> int:
        """Return a size that is to be written into the graph."""
        if axis % len(self.shape) in self.varying:
            raise UsageError(f"cannot be exported when the size of axis {axis} varies")
        return self.shape[axis]

    def sizes(self, start: int = 0) -> list[int]:
        return [self.size(axis) for axis in range(start, len(self.shape))]

    def pattern(self) -> list[int]:
        """Return the shape as Reshape takes it, with -1 for the size that varies."""
        free = min(self.varying, default=None)
        return [-1 if axis == free else self.size(axis) for axis in range(len(self.shape))]


# What an operator may be given. Floats and arrays of them become float32, and ints int64.
Operand = Tensor | str | float | Sequence[float] | np.ndarray


@dataclass
class Operator:
    type: str
    inputs: list[str]
    outputs: list[str]
    attributes: dict[str, Any]


@dataclass
class Graph:
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)
    constants: dict[str, np.ndarray] = field(default_factory=dict)
    names: Counter[str] = field(default_factory=Counter)
    _renamed: dict[str, str] = field(default_factory=dict)

    def new_name(self, wanted: str) -> str:
        return claim(wanted, self.names)

    def add_output(self, tensor: Tensor, name: str) -> None:
        """Give the result of an operator this name, or copy it if it has one that must stay."""
        if any(tensor.name in operator.outputs for operator in self.operators):
            self._renamed[tensor.name] = name
            for operator in self.operators:
                for names in (operator.inputs, operator.outputs):
                    names[:] = [name if old == tensor.name else old for old in names]
        else:
            source = self._renamed.get(tensor.name, tensor.name)
            self.operators.append(Operator("Identity", [source], [name], {}))
        self.outputs.append(Tensor(name, tensor.shape, tensor.varying))

    def prune(self) -> None:
        """Drop what no output depends on."""
        needed, kept = {tensor.name for tensor in self.outputs}, []
        for operator in reversed(self.operators):
            if needed.intersection(operator.outputs):
                needed.update(operator.inputs)
                kept.append(operator)
        self.operators = kept[::-1]
        self.constants = {name: array for name, array in self.constants.items() if name in needed}


@dataclass
class Site(LayerSite):
    """One layer's place in the graph. The tops have their shapes, but no names yet."""

    graph: Graph
    layer: Any
    bottom: list[Tensor]
    top: list[Tensor]

    @property
    def x(self) -> Tensor:
        return self.bottom[0]

    @property
    def weights(self) -> list[np.ndarray]:
        layer: BaseLayer = self.layer
        return [blob.values.read() for blob in layer.blobs]

    def op(self, type: str, /, *inputs: Operand, **attributes: Any) -> str:
        """Add an operator, and return the name of its result."""
        return self.ops(1, type, *inputs, **attributes)[0]

    def ops(self, count: int, type: str, /, *inputs: Operand, **attributes: Any) -> list[str]:
        """Add an operator that has `count` results."""
        outputs = [self.graph.new_name(f"{self.layer.name}/{type}") for _ in range(count)]
        operator = Operator(type, [self.name_of(item) for item in inputs], outputs, attributes)
        self.graph.operators.append(operator)
        return outputs

    def name_of(self, operand: Operand) -> str:
        """Return the name under which the graph knows an operand. Numbers become a constant."""
        if isinstance(operand, Tensor | str):
            return operand if isinstance(operand, str) else operand.name
        array = np.asarray(operand)
        is_float = array.dtype.kind == "f" and (array.size or isinstance(operand, np.ndarray))
        name = self.graph.new_name(f"{self.layer.name}/constant")
        with np.errstate(over="ignore"):
            self.graph.constants[name] = array.astype("<f4" if is_float else "<i8", copy=False)
        return name

    def reshape(self, x: Operand, *shape: int) -> str:
        """Reshape, where 0 keeps the size of that axis and -1 takes what is left."""
        return self.op("Reshape", x, shape)

    def as_top(self, x: Operand, index: int = 0) -> str:
        return self.reshape(x, *self.top[index].pattern())

    def slice(self, x: Operand, axis: int, start: int, stop: int = END) -> str:
        return self.op("Slice", x, [start], [stop], [axis])

    def affine(self, x: Operand, scale: Any = 1.0, shift: Any = 0.0) -> Operand:
        """Return scale x + shift, with no operator for a step that changes nothing."""
        if np.ndim(scale) or scale != 1:
            x = self.op("Mul", x, np.asarray(scale, np.float64))
        if np.ndim(shift) or shift != 0:
            x = self.op("Add", x, np.asarray(shift, np.float64))
        return x

    def clip(self, x: Operand, low: Operand, high: Operand) -> str:
        """Clamp to bounds that need not be scalars."""
        return self.op("Min", self.op("Max", x, low), high)

    def zeros_like(self, x: Operand) -> str:
        return self.op("ConstantOfShape", self.op("Shape", x))

    def positions(self, x: Operand, axis: int) -> str:
        """Return 0.0, 1.0, 2.0 ... for each position along an axis."""
        count = self.op("Gather", self.op("Shape", x), axis)
        return self.op("Cast", self.op("Range", 0, count, 1), to=FLOAT)


# A converter adds a layer's operators, and returns the value of each top.
Converter = Callable[[Site], Sequence[Operand]]
CONVERTERS: Table[Converter] = Table()
converts = CONVERTERS.converts
