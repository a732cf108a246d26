"""Nets written as Python expressions: `NetSpec`, `layers.Type(...)`, `params` and `to_proto`."""

from __future__ import annotations

import os
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from google.protobuf.message import Message

from minicaffe.errors import DefinitionError, MinicaffeError, UsageError, did_you_mean
from minicaffe.formats.windows import shape_field
from minicaffe.layers import registry
from minicaffe.proto import caffe_pb2
from minicaffe.proto.caffe_pb2 import LayerParameter, NetParameter

__all__ = ["Function", "NetSpec", "Top", "layers", "param_name_dict", "params", "to_proto"]

_BLOCKS: dict[str, Any] = {
    field.name: field.message_type
    for field in LayerParameter.DESCRIPTOR.fields
    if field.name.endswith("_param") and field.message_type
}


class UnknownNameError(UsageError, AttributeError, KeyError):
    """Scripts catch the last two, which pycaffe raises for an unknown top, field or constant."""

    __str__ = Exception.__str__  # KeyError's would add quotes


class NotATopError(MinicaffeError, TypeError):
    pass


def param_name_dict() -> dict[str, str]:
    """Map "InnerProduct" to "inner_product", and so on for each block of options."""
    return {
        block.name.removesuffix("Parameter"): name.removesuffix("_param")
        for name, block in _BLOCKS.items()
    }


class Top:
    """Output number `n` of the layer `fn`."""

    def __init__(self, fn: Function, n: int) -> None:
        self.fn = fn
        self.n = n

    def to_proto(self) -> NetParameter:
        """Return the net of all the layers that this top needs."""
        return to_proto(self)


class Function:
    """A layer: its type, the tops that it reads, and the keywords that it was given."""

    def __init__(self, type_name: str, inputs: Iterable[Top], params: Mapping[str, Any]) -> None:
        self.type_name = type_name
        self.inputs = tuple(inputs)
        for index, top in enumerate(self.inputs):
            if not isinstance(top, Top):
                raise NotATopError(f"{type_name} input {index} is not a Top (type is {type(top)})")
        self.params = dict(params)
        self.ntop: int = self.params.pop("ntop", 1)
        self.in_place: bool = self.params.pop("in_place", False)
        self.tops = tuple(Top(self, index) for index in range(self.ntop))


class NetSpec:
    """Names for tops, given as attributes or as keys. A layer takes the name of its first top."""

    tops: OrderedDict[str, Top | Function]

    def __init__(self) -> None:
        vars(self)["tops"] = OrderedDict()

    def __getitem__(self, name: str) -> Any:
        tops = vars(self).get("tops", {})  # `copy` and `pickle` ask before there are any
        if name not in tops:
            raise UnknownNameError(f'the NetSpec has no top "{name}".{did_you_mean(name, tops)}')
        return tops[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.tops[name] = value

    def __delitem__(self, name: str) -> None:
        del self.tops[name]

    def __contains__(self, name: str) -> bool:
        return name in self.tops

    def __iter__(self) -> Iterator[str]:
        return iter(self.tops)

    __getattr__ = __getitem__
    __setattr__ = __setitem__
    __delattr__ = __delitem__

    def keys(self) -> list[str]:
        return list(self.tops)

    def to_proto(self) -> NetParameter:
        """Return the net as a message, whose `str` is the prototxt."""
        for name, top in self.tops.items():
            if not isinstance(top, Top | Function):
                raise NotATopError(f'"{name}" is not a Top (type is {type(top)})')
        return _Writer({top: name for name, top in self.tops.items()}).write(self.tops.values())


def to_proto(*tops: Top | Function) -> NetParameter:
    """Return the net of all the layers that these tops need, with names made up for them."""
    return _Writer({}).write(tops)


class Layers:
    """`layers.ReLU(top, **options)` adds a layer, and returns its top or a tuple of `ntop`."""

    def __getattr__(self, type_name: str) -> Callable[..., Any]:
        if type_name.startswith("_"):
            raise AttributeError(type_name)

        def add_layer(*inputs: Top, **options: Any) -> Any:
            fn = Function(type_name, inputs, options)
            return fn.tops[0] if fn.ntop == 1 else fn.tops or fn

        return add_layer


class Parameters:
    """`params.Pooling.MAX` is the constant MAX of PoolingParameter."""

    def __getattr__(self, name: str) -> Any:
        if found := getattr(caffe_pb2, f"{name}Parameter", None):
            return found
        hint = did_you_mean(name, param_name_dict())
        raise UnknownNameError(f"there is no message {name}Parameter.{hint}")


layers, params = Layers(), Parameters()


def layer_function(name: str) -> Callable[..., Any]:
    """The `__getattr__` of the package `minicaffe.layers`, where lower case is for its modules."""
    if not name[:1].isupper():
        raise AttributeError(f"module 'minicaffe.layers' has no attribute {name!r}")
    return getattr(layers, name)


class _Writer:
    """Writes layers after those that they read. What has no name gets one such as "ReLU2"."""

    def __init__(self, names: dict[Top | Function, str]) -> None:
        self.names = names
        self.taken = set(names.values())
        self.counts: Counter[str] = Counter()
        self.written: dict[Function, LayerParameter] = {}
        self.net = NetParameter()

    def write(self, ends: Iterable[Top | Function]) -> NetParameter:
        # A stack, because deep nets are deeper than Python lets calls go.
        stack = [end.fn if isinstance(end, Top) else end for end in ends][::-1]
        while stack:
            waiting = [top.fn for top in stack[-1].inputs if top.fn not in self.written]
            stack += reversed(waiting)
            if not waiting and (fn := stack.pop()) not in self.written:
                self.written[fn] = self._add(fn)
        return self.net

    def _add(self, fn: Function) -> LayerParameter:
        layer = self.net.layer.add(type=fn.type_name)
        layer.bottom.extend(self.written[top.fn].top[top.n] for top in fn.inputs)
        if fn.in_place:
            layer.top.extend(layer.bottom[: fn.ntop])
        layer.top.extend(self._name(top, fn) for top in fn.tops[len(layer.top) :])
        layer.name = self._name(fn.tops[0] if fn.tops else fn, fn)
        blocks = _own_blocks(fn.type_name)
        for key, value in fn.params.items():
            owners = [getattr(layer, name) for name in blocks] + [layer]
            try:
                assign_proto(_owner_of(key, owners), key, value)
            except (TypeError, ValueError) as error:
                kind = UnknownNameError if isinstance(error, UnknownNameError) else DefinitionError
                raise kind(f'layer "{layer.name}" ({layer.type}), {key}: {error}') from error
        return layer

    def _name(self, thing: Top | Function, fn: Function) -> str:
        while thing not in self.names:
            self.counts[fn.type_name] += 1
            if (name := f"{fn.type_name}{self.counts[fn.type_name]}") not in self.taken:
                self.names[thing] = name
        return self.names[thing]


def _own_blocks(type_name: str) -> list[str]:
    """Return the blocks that loose keywords go to: the one named after the type comes first."""
    names = [name for name, block in _BLOCKS.items() if block.name == f"{type_name}Parameter"]
    with suppress(DefinitionError):  # a net may be written for a Caffe with other types
        names += registry.layer_class(type_name).option_blocks
    return [name for name in names if name in _BLOCKS]


def _owner_of(key: str, messages: list[Message]) -> Message:
    for message in messages:
        if key in message.DESCRIPTOR.fields_by_name:
            return message
    fields = [field.name for message in messages for field in message.DESCRIPTOR.fields]
    raise UnknownNameError(f'there is no field "{key}".{did_you_mean(key, fields)}')


def assign_proto(message: Message, name: str, value: Any) -> None:
    """Set a field: a dict stands for a message, and a list or a lone value for a repeated field."""
    target, field = getattr(message, name), message.DESCRIPTOR.fields_by_name[name]
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if hasattr(target, "extend"):
        for item in value if isinstance(value, list | tuple | range) else [value]:
            if field.message_type:
                _fill(target.add(), item)
            else:
                target.append(item)
    elif field.message_type:
        _fill(target, value)
    elif isinstance(value, list | tuple | range) and (shape := shape_field(message, name)):
        if len(value) == 1:
            setattr(message, name, value[0])
        else:
            getattr(message, shape).dim.extend(value)
    else:
        setattr(message, name, os.fspath(value) if isinstance(value, os.PathLike) else value)


def _fill(message: Message, values: Any) -> None:
    if isinstance(values, Message):
        message.MergeFrom(values)
    elif isinstance(values, Mapping):
        for name, value in values.items():
            assign_proto(_owner_of(name, [message]), name, value)
    else:
        raise TypeError(f"expected a dict for a {message.DESCRIPTOR.name}, but found {values!r}")
