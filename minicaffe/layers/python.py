"""Layers that users write in Python, on NumPy arrays."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

from minicaffe import alias
from minicaffe.blob import BlobVec
from minicaffe.device import user_code
from minicaffe.errors import DefinitionError, did_you_mean
from minicaffe.layers import python_2, registry
from minicaffe.layers.base import BaseLayer, Blobs, Flags
from minicaffe.plan.traits import Traits
from minicaffe.proto.caffe_pb2 import LayerParameter
from minicaffe.proto.definition import LayerDefinition

Translation = Callable[[LayerDefinition], LayerDefinition]

_translations: dict[str, Translation] = {}


class Layer:
    """The base of a `Python` layer's class. It has no private state that a subclass could spoil.

    `param_str` (also named `param_str_`) and `phase` are set before `setup`.
    """

    type = "Python"
    param_str = ""
    param_str_ = ""
    phase: int

    def __init__(self, param: LayerParameter | None = None) -> None:
        self.blobs = BlobVec()

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        """Read `param_str`, and declare parameters with `self.blobs.add_blob(*shape)`."""

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        """Set the tops' shapes. It runs after `setup` and before every `forward`."""

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        """Write each top's `data`."""
        raise DefinitionError(f"the class {type(self).__name__} has no forward method")

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        """Write the `diff` of each bottom whose flag is set, and add to the parameters'."""


@registry.register("Python")
class PythonLayer(BaseLayer):
    """Runs the class `python_param.layer`, a `minicaffe.Layer`, from the module `module`.

    The module is imported from Python's path, so a net with this layer runs its author's code.
    """

    bottoms = tops = (0, None)
    option_blocks = ("python_param",)
    # A layer that only watches a blob counts on its top being its bottom.
    traits = Traits(in_place=True, backward_reads=("bottom", "top"), on_host=True, varies=True)

    def __new__(cls, definition: LayerDefinition) -> Any:
        built_in = stand_in(definition)
        with python_2.explained():
            is_absent = built_in and _import(definition.param.python_param.module) is None
        return registry.create(built_in) if built_in and is_absent else super().__new__(cls)

    def setup(self, bottom: Blobs, top: Blobs) -> None:
        options = self.param.python_param
        with user_code(), python_2.explained():
            self._user = user = _find_class(options.module, options.layer)(self.param)
            self.blobs = vars(user).setdefault("blobs", self.blobs)
            user.param_str = user.param_str_ = options.param_str
            user.phase = self.phase
            user.setup(list(bottom), list(top))

    def reshape(self, bottom: Blobs, top: Blobs) -> None:
        with user_code(), python_2.explained():
            self._user.reshape(list(bottom), list(top))

    def forward(self, bottom: Blobs, top: Blobs) -> None:
        with user_code(), python_2.explained():
            self._user.forward(list(bottom), list(top))

    def backward(self, top: Blobs, propagate_down: Flags, bottom: Blobs) -> None:
        with user_code(), python_2.explained():
            self._user.backward(list(top), list(propagate_down), list(bottom))

    def has_gradient(self, bottom_index: int) -> bool:
        return getattr(self._user.backward, "__func__", None) is not Layer.backward

    @property
    def public(self) -> Layer:
        return self._user


def stands_in_for(class_name: str) -> Callable[[Translation], Translation]:
    """Decorate a function that rewrites a well-known Python layer as a built-in one.

    The built-in layer runs only where the Python layer's module is absent.
    """
    return lambda translate: _translations.setdefault(class_name, translate)


def stand_in(definition: LayerDefinition) -> LayerDefinition | None:
    """Return the built-in layer that can replace a Python layer, if any. It imports nothing."""
    translate = _translations.get(definition.param.python_param.layer)
    return translate(definition) if translate else None


def _import(name: str) -> ModuleType | None:
    """Return None if the module itself is absent. What goes wrong inside it is its own error."""
    if not all(name.split(".")) or "/" in name or "\\" in name:
        raise DefinitionError(
            f'python_param.module must be a name such as "package.module", but is "{name}"'
        )
    if "__main__" in name.split(".")[1:]:
        raise DefinitionError(f'python_param.module is "{name}", which is a program, not a module')
    alias.install_unless_taken()
    importlib.invalidate_caches()  # scripts write a module and use it at once
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise


def _find_class(module_name: str, class_name: str) -> type[Layer]:
    module = _import(module_name)
    if module is None:
        hint = 'Leave out ".py"' if module_name.endswith(".py") else "Add its folder to PYTHONPATH"
        raise DefinitionError(f'Python finds no module "{module_name}". {hint}.')
    found = getattr(module, class_name, None)
    if not isinstance(found, type):
        classes = [name for name, value in vars(module).items() if isinstance(value, type)]
        raise DefinitionError(
            f'the module "{module_name}" ({getattr(module, "__file__", None) or "a folder"}) has '
            f'no class "{class_name}".{did_you_mean(class_name, classes)}'
        )
    if not issubclass(found, Layer):
        raise DefinitionError(
            f'the class "{class_name}" must extend minicaffe.Layer. If it extends the Layer of '
            "another Caffe, call minicaffe.install_as_caffe() before its module is imported."
        )
    return found
