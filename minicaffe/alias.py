"""Makes `import caffe` mean minicaffe."""

import importlib
import sys
from types import ModuleType


def name_submodules(**modules: ModuleType) -> None:
    """Let `import minicaffe.NAME` find modules that live elsewhere in the package."""
    sys.modules.update({f"minicaffe.{name}": module for name, module in modules.items()})


def install_as_caffe() -> None:
    """Make `caffe` and its submodules name minicaffe's from now on, in place of any other Caffe."""
    _forget_caffe()
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "minicaffe":
            sys.modules[name.removeprefix("mini")] = module


def install_unless_taken() -> None:
    """Install the alias unless a Caffe that works is there. An unbuilt checkout does not count."""
    try:
        taken = hasattr(importlib.import_module("caffe"), "Layer")
    except ImportError:
        taken = False
    if not taken:
        install_as_caffe()


def _forget_caffe() -> None:
    for name in [name for name in list(sys.modules) if name.partition(".")[0] == "caffe"]:
        del sys.modules[name]
