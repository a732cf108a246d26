"""Caffe's nets on any OpenCL device. `import minicaffe as caffe` runs pycaffe scripts."""

from minicaffe import errors, layers, proto
from minicaffe.alias import install_as_caffe
from minicaffe.blob import Blob
from minicaffe.compat import io
from minicaffe.compat.modes import set_mode_cpu, set_mode_gpu
from minicaffe.device import set_device
from minicaffe.errors import MinicaffeError
from minicaffe.export import *  # noqa: F403
from minicaffe.layers.base import BaseLayer
from minicaffe.layers.python import Layer
from minicaffe.layers.registry import layer_type_list, register
from minicaffe.net.gradient_check import check_gradients
from minicaffe.net.net import Net
from minicaffe.proto.caffe_pb2 import TEST, TRAIN
from minicaffe.ranks import set_solver_count, set_solver_rank, solver_count, solver_rank
from minicaffe.seeding import set_random_seed
from minicaffe.solvers import *  # noqa: F403

__version__ = "1.0.0"

__all__ = [
    "TEST",
    "TRAIN",
    "BaseLayer",
    "Blob",
    "Layer",
    "MinicaffeError",
    "Net",
    "check_gradients",
    "errors",
    "install_as_caffe",
    "io",
    "layer_type_list",
    "layers",
    "proto",
    "register",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_random_seed",
    "set_solver_count",
    "set_solver_rank",
    "solver_count",
    "solver_rank",
]
