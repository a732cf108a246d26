"""The classes that scripts reach through `caffe._caffe` and `caffe.pycaffe`."""

from minicaffe.blob import Blob, BlobVec
from minicaffe.compat.modes import NCCL, Timer, set_mode_cpu, set_mode_gpu
from minicaffe.device import set_device
from minicaffe.layers.python import Layer
from minicaffe.layers.registry import layer_type_list
from minicaffe.net.net import Net
from minicaffe.solvers import *  # noqa: F403
from minicaffe.solvers import __all__ as _solvers

__all__ = [
    "NCCL",
    "Blob",
    "BlobVec",
    "Layer",
    "Net",
    "Timer",
    "layer_type_list",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
]
__all__ += _solvers
