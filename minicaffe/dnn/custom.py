"""Layers that scripts write for OpenCV, and register under a type's name."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from minicaffe.device import user_code
from minicaffe.dnn import opencv, unheard
from minicaffe.errors import ShapeError, shape_text
from minicaffe.layers.base import Blobs
from minicaffe.layers.host import Arrays, HostLayer
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

_classes: dict[str, list[type]] = {}  # by type; the last one counts


def registerLayer(type: str, cls: type) -> None:
    """Have nets that have not run yet use `cls` for a type, be it built in or new."""
    _classes.setdefault(type, []).append(cls)


def unregisterLayer(type: str) -> None:
    del _classes.get(type, [])[-1:]


def registered(types: Sequence[str]) -> dict[str, type]:
    """Return the script's class for each of these types that has one."""
    heard = {name: _classes[name][-1] for name in types if _classes.get(name)}
    return heard | unheard.classes_for(name for name in types if name not in _classes)


def _listen(cv2: ModuleType) -> None:
    """A script that has changed only its reader still registers its layers with OpenCV."""
    for ours in (registerLayer, unregisterLayer):
        if theirs := getattr(cv2, f"dnn_{ours.__name__}", None):
            setattr(cv2, theirs.__name__, _one_after_another(theirs, ours))


def _one_after_another(first: Callable[..., None], second: Callable[..., None]) -> Any:
    @functools.wraps(first)
    def call(*arguments: Any, **keywords: Any) -> None:
        first(*arguments, **keywords)
        second(*arguments, *keywords.values())

    return call


opencv.when_imported(_listen)


def run_by(cls: type, layer: LayerDefinition, weights: Sequence[np.ndarray]) -> LayerDefinition:
    """Return the definition with a script's class in place of what its type means."""
    param = layer.param
    make = functools.partial(cls, _options(param), list(weights))
    # Under another type, so that no pass takes it for the built-in layer.
    wires = LayerParameter(
        name=param.name, type=f"registered {param.type}", bottom=param.bottom, top=param.top
    )
    return replace(layer, param=wires, make=functools.partial(_Registered, make))


def _options(param: LayerParameter) -> dict[str, Any]:
    """Return the fields of all `*_param` blocks, and of the blocks within them, side by side."""
    blocks = [block for field, block in param.ListFields() if field.name.endswith("_param")]
    options: dict[str, Any] = {}
    for block in blocks:  # which grows
        for field, given in block.ListFields():
            values = list(given) if hasattr(given, "extend") else [given]
            if field.message_type:
                blocks += values[:1]
                continue
            if field.enum_type:
                values = [field.enum_type.values_by_number[value].name for value in values]
            values = [int(value) if isinstance(value, bool) else value for value in values]
            options[field.name] = tuple(values) if values[1:] else values[0]
    return options


class _Registered(HostLayer):
    bottoms, tops = (0, None), (1, None)

    def __init__(self, make: Callable[[], Any], definition: LayerDefinition) -> None:
        super().__init__(definition)
        with user_code():
            self._user = make()

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        with user_code():
            shapes = self._user.getMemoryShapes([list(blob.shape) for blob in bottom])
        self.require(
            len(shapes) == len(top),
            f"has {len(top)} top(s), but getMemoryShapes returned {len(shapes)} shape(s)",
        )
        for blob, shape in zip(top, shapes):
            blob.reshape(shape)
        self._shapes = [blob.shape for blob in top]

    def compute(self, *bottoms: np.ndarray) -> Arrays:
        copies = [array.copy() for array in bottoms]  # the class may write to them, or keep them
        with user_code():
            results = list(self._user.forward(copies))
        found = [np.shape(array) for array in results]
        if list(map(np.prod, found)) != list(map(np.prod, self._shapes)):
            promised, given = (" and ".join(map(shape_text, s)) for s in (self._shapes, found))
            raise ShapeError(f"getMemoryShapes promised {promised}, but forward returned {given}")
        return results
