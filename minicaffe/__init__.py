"""Caffe's nets on any OpenCL device. `import minicaffe as caffe` runs pycaffe scripts."""

import importlib
from typing import TYPE_CHECKING

from minicaffe import dnn, errors, layers, proto
from minicaffe.alias import install_as_caffe, name_submodules
from minicaffe.blob import Blob
from minicaffe.compat import classifier, coord_map, detector, draw, internals, io, net_spec
from minicaffe.compat.classifier import Classifier
from minicaffe.compat.detector import Detector
from minicaffe.compat.modes import (
    NCCL,
    Timer,
    has_nccl,
    init_log,
    log,
    set_mode_cpu,
    set_mode_gpu,
    set_multiprocess,
)
from minicaffe.compat.net_spec import NetSpec, params, to_proto
from minicaffe.data.infogain import infogain_matrix
from minicaffe.device import Program, set_device
from minicaffe.errors import MinicaffeError
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.host import HostLayer
from minicaffe.layers.python import Layer
from minicaffe.layers.registry import layer_type_list, register
from minicaffe.net.gradient_check import check_gradients
from minicaffe.net.net import Net
from minicaffe.ops.map import Map
from minicaffe.ops.reduce import Reduce
from minicaffe.proto.caffe_pb2 import TEST, TRAIN
from minicaffe.ranks import set_solver_count, set_solver_rank, solver_count, solver_rank
from minicaffe.seeding import set_random_seed
from minicaffe.solvers import (
    AdaDeltaSolver,
    AdaGradSolver,
    AdamSolver,
    NesterovSolver,
    RMSPropSolver,
    SGDSolver,
    Solver,
    get_solver,
)

__version__ = "1.0.0"

# Most scripts convert nothing, so the converters load on first use.
if TYPE_CHECKING:
    from minicaffe.convert.from_onnx import import_onnx
    from minicaffe.convert.onnx import export_onnx
    from minicaffe.convert.torch import export_torch
else:
    _CONVERTERS = {"import_onnx": "from_onnx", "export_onnx": "onnx", "export_torch": "torch"}

    def __getattr__(name: str) -> object:
        if name not in _CONVERTERS:
            raise AttributeError(f"module 'minicaffe' has no attribute {name!r}")
        return getattr(importlib.import_module(f"minicaffe.convert.{_CONVERTERS[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *_CONVERTERS]


# pycaffe has these at its top level, and its `layers` makes the layers of a NetSpec.
_caffe = pycaffe = internals
name_submodules(
    _caffe=internals,
    pycaffe=internals,
    classifier=classifier,
    coord_map=coord_map,
    detector=detector,
    draw=draw,
    io=io,
    net_spec=net_spec,
)
vars(layers)["__getattr__"] = net_spec.layer_function

__all__ = [
    "NCCL",
    "TEST",
    "TRAIN",
    "AdaDeltaSolver",
    "AdaGradSolver",
    "AdamSolver",
    "BaseLayer",
    "Blob",
    "Classifier",
    "Detector",
    "HostLayer",
    "Layer",
    "Map",
    "MinicaffeError",
    "NesterovSolver",
    "Net",
    "NetSpec",
    "Program",
    "RMSPropSolver",
    "Reduce",
    "SGDSolver",
    "Solver",
    "Timer",
    "check_gradients",
    "coord_map",
    "dnn",
    "draw",
    "errors",
    "export_onnx",
    "export_torch",
    "get_solver",
    "has_nccl",
    "import_onnx",
    "infogain_matrix",
    "init_log",
    "install_as_caffe",
    "io",
    "layer_type_list",
    "layers",
    "log",
    "params",
    "proto",
    "register",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_multiprocess",
    "set_random_seed",
    "set_solver_count",
    "set_solver_rank",
    "solver_count",
    "solver_rank",
    "to_proto",
]
