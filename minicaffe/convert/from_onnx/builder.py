"""The net that is being written, and the view of it that a converter gets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.convert.from_onnx.source import Node, Shape, Source
from minicaffe.convert.table import Table
from minicaffe.errors import UsageError
from minicaffe.formats.blobs import as_float32
from minicaffe.graph.names import claim
from minicaffe.net.wiring import Wiring
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition


@dataclass(frozen=True)
class Tensor:
    """A blob. Its border is padding that is yet to be made, since a window can do that for free."""

    name: str
    shape: Shape  # without the border
    border: tuple[int, ...] = ()  # before each spatial axis, and then after each
    filling: float = 0

    @property
    def ndim(self) -> int:
        return len(self.shape)


Value = Tensor | np.ndarray


class Builder:
    """It wires each layer as it is added, so shapes are Caffe's own and faults show at once."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.layers: list[tuple[LayerParameter, list[np.ndarray]]] = []
        self.premises: list[int] = []  # sizes that the layers count on, but do not show
        self._wiring = Wiring()
        self._names = Counter([*source.inputs, *source.outputs])

    def add(self, param: LayerParameter, weights: Sequence[ArrayLike] = ()) -> list[Tensor]:
        node = self._wiring.add(
            LayerDefinition(LayerParameter.FromString(param.SerializeToString()))
        )
        pairs = zip(weights, node.layer.blobs, strict=True)
        self.layers.append((param, [as_float32(array).reshape(b.shape) for array, b in pairs]))
        return [Tensor(name, blob.shape) for name, blob in zip(param.top, node.top)]

    def input(self, name: str, shape: Shape) -> Tensor:
        shapes = {"shape": [{"dim": shape}]}
        return self.add(LayerParameter(name=name, type="Input", top=[name], input_param=shapes))[0]

    def pinned(self, x: Tensor, axis: int) -> Tensor:
        """Add a layer that costs nothing, and fails if the axis is given another size."""
        name = self.new_name(f"axis_{axis}_was_imported_as_{x.shape[axis]}")
        shape = {"shape": {"dim": [size * (own == axis) for own, size in enumerate(x.shape)]}}
        wires: dict[str, Any] = {"bottom": [x.name], "top": [name]}
        return self.add(LayerParameter(name=name, type="Reshape", reshape_param=shape, **wires))[0]

    def is_like(self, other: Builder) -> bool:
        """Say whether the two differ in nothing but their inputs' shapes."""
        if (self.premises, len(self.layers)) != (other.premises, len(other.layers)):
            return False
        return all(
            a.type == b.type == "Input" or (a == b and all(map(np.array_equal, ours, theirs)))
            for (a, ours), (b, theirs) in zip(self.layers, other.layers)
        )

    def new_name(self, wanted: str) -> str:
        return claim(wanted.strip("/") or "layer", self._names)

    def name_outputs(self, outputs: dict[str, Tensor]) -> None:
        """Make these the net's only outputs, under these names."""
        params = [param for param, _ in self.layers]
        read = {name for param in params for name in param.bottom}
        uses = Counter(tensor.name for tensor in outputs.values())
        unread = {top: param for param in params for top in param.top if top not in read}
        for name, tensor in outputs.items():
            maker = unread.pop(tensor.name, None)
            if maker and uses[tensor.name] == 1 and maker.type != "Input":
                maker.top[list(maker.top).index(tensor.name)] = name
            elif name != tensor.name:
                copy = LayerParameter(name=name, type="Split", bottom=[tensor.name], top=[name])
                self.layers.append((copy, []))
        if unread:
            silence = LayerParameter(name=self.new_name("unused"), type="Silence", bottom=unread)
            self.layers.append((silence, []))


@dataclass
class Site:
    """One node's place in the net."""

    builder: Builder
    node: Node
    inputs: list[Any]  # each a Value, or None if it is left out
    shapes: list[Shape]  # of the outputs that are used, and () for the others

    @property
    def x(self) -> Tensor:
        return self.blob(self.inputs[0])

    @property
    def shape(self) -> Shape:
        return self.shapes[0]

    def get(self, name: str, default: Any = None, index: int | None = None) -> Any:
        """Return an attribute. Later opsets made many an input, which has that `index`."""
        if index is None or (array := self.constant(index, name)) is None:
            return self.node.attributes.get(name, default)
        return array.tolist()

    def constant(self, index: int, noun: str) -> Any:
        value = self.inputs[index] if index < len(self.inputs) else None
        self.require(not isinstance(value, Tensor), f"when its {noun} must be computed")
        return value

    def axis(self, default: int) -> int:
        axis = self.get("axis", default)
        return axis + self.inputs[0].ndim * (axis < 0)

    def require(self, condition: object, when: str) -> None:
        if not condition:
            raise UsageError(f"has no meaning in Caffe {when}")

    def layers(
        self,
        count: int,
        type: str,
        *bottoms: Tensor,
        weights: Sequence[ArrayLike] = (),
        fixed: bool = False,
        **blocks: Any,
    ) -> list[Tensor]:
        """Add a layer of `count` tops. `fixed` weights are arithmetic, which is never learned."""
        name = self.builder.new_name(self.node.name)
        tops = [name] if count == 1 else [self.builder.new_name(name) for _ in range(count)]
        specs = [{"lr_mult": 0, "decay_mult": 0}] * len(weights) * fixed
        read = [tensor.name for tensor in bottoms]
        param = LayerParameter(name=name, type=type, bottom=read, top=tops, param=specs, **blocks)
        return self.builder.add(param, weights)

    def layer(self, type: str, *bottoms: Tensor, **options: Any) -> Tensor:
        return self.layers(1, type, *bottoms, **options)[0]

    def blob(self, value: Value) -> Tensor:
        """Return a blob that holds a value, which may be a constant."""
        if isinstance(value, Tensor):
            return value
        shape = {"shape": {"dim": value.shape}}
        return self.layer("Parameter", weights=[value], fixed=True, parameter_param=shape)

    def reshape(self, x: Tensor, shape: Sequence[int], free: int | None = None) -> Tensor:
        """The batch's size, and that of the axis `free`, go on following the bottom."""
        if x.shape == tuple(shape):
            return x
        self.require(all(shape), "for a tensor without values")
        keeps_batch = bool(shape) and x.shape[:1] == (shape[0],)
        if keeps_batch and len(shape) == 2 and x.ndim > 1:
            return self.layer("Flatten", x)
        sizes = [0 if keeps_batch and not axis else size for axis, size in enumerate(shape)]
        if free is not None:
            sizes[free] = -1
        return self.layer("Reshape", x, reshape_param={"shape": {"dim": sizes}})

    def permute(self, x: Tensor, order: Sequence[int]) -> Tensor:
        if list(order) == sorted(order):
            return x
        return self.layer("Permute", x, permute_param={"order": order})

    def part(self, x: Tensor, axis: int, start: int, stop: int) -> Tensor:
        self.require(start < stop, "for a tensor without values")
        points = [point for point in (start, stop) if 0 < point < x.shape[axis]]
        if not points:
            return x
        options = {"axis": axis, "slice_point": points}
        return self.layers(len(points) + 1, "Slice", x, slice_param=options)[start > 0]

    def power(self, x: Tensor, scale: float = 1, shift: float = 0, power: float = 1) -> Tensor:
        given = {"scale": (scale, 1), "shift": (shift, 0), "power": (power, 1)}
        options = {name: float(value) for name, (value, plain) in given.items() if value != plain}
        return self.layer("Power", x, power_param=options) if options else x


# A converter adds a node's layers, and returns its output, or a list of them.
Converter = Callable[[Site], Tensor | list[Tensor]]
CONVERTERS: Table[Converter] = Table()
converts = CONVERTERS.converts
