"""The table from a layer's `type` to its class."""

from __future__ import annotations

import functools
from collections.abc import Callable
from importlib import metadata
from typing import TypeVar

from google.protobuf.message import Message

from minicaffe.errors import DefinitionError, UsageError, did_you_mean
from minicaffe.layers.base import BaseLayer
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

LayerClass = TypeVar("LayerClass", bound=type[BaseLayer])

_classes: dict[str, type[BaseLayer]] = {}
_blocks: dict[str, type[Message]] = {}


def register(
    type_name: str, *, replace: bool = False, **blocks: type[Message]
) -> Callable[[LayerClass], LayerClass]:
    """Class decorator that makes a layer type known to every net built afterwards.

    A keyword such as `mish_param=MishParameter` declares a block of options that Caffe's schema
    lacks; the layer finds it in `self.definition.blocks`.
    """

    def decorate(layer_class: LayerClass) -> LayerClass:
        if type_name in _classes and not replace:
            raise UsageError(f'the layer type "{type_name}" exists; pass replace=True to swap it')
        _classes[type_name] = layer_class
        _blocks.update(blocks)
        return layer_class

    return decorate


@functools.cache
def _load_plugins() -> None:
    for entry_point in metadata.entry_points(group="minicaffe.layers"):
        entry_point.load()


def layer_type_list() -> list[str]:
    """Return the names of all layer types, sorted."""
    _load_plugins()
    return sorted(_classes)


def layer_class(type_name: str) -> type[BaseLayer]:
    _load_plugins()
    if type_name not in _classes:
        hint = did_you_mean(type_name, _classes)
        raise DefinitionError(f'there is no layer type "{type_name}".{hint}')
    return _classes[type_name]


def class_of(param: LayerParameter) -> type[BaseLayer]:
    """For tools that go on past a type that we lack: it is a layer that promises nothing."""
    _load_plugins()
    return _classes.get(param.type, BaseLayer)


def declared_blocks() -> dict[str, type[Message]]:
    _load_plugins()
    return dict(_blocks)


def create(definition: LayerDefinition) -> BaseLayer:
    return (definition.make or layer_class(definition.param.type))(definition)


def create_inner(outer: BaseLayer, param: LayerParameter) -> BaseLayer:
    """Make a layer that `outer` runs as a part of itself."""
    inner = create(LayerDefinition(param, outer.definition.place))
    outer.is_foreign |= inner.is_foreign
    return inner
