"""The names that scripts reach through `caffe._caffe` and `caffe.pycaffe`."""

from minicaffe.blob import Blob, BlobVec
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
from minicaffe.device import set_device
from minicaffe.layers.python import Layer
from minicaffe.layers.registry import layer_type_list
from minicaffe.net.net import Net
from minicaffe.ranks import set_solver_count, set_solver_rank, solver_count, solver_rank
from minicaffe.seeding import set_random_seed
from minicaffe.solvers import *  # noqa: F403
from minicaffe.solvers import __all__ as _solvers

__all__ = [
    "NCCL",
    "Blob",
    "BlobVec",
    "Layer",
    "Net",
    "Timer",
    "has_nccl",
    "init_log",
    "layer_type_list",
    "log",
    "set_device",
    "set_mode_cpu",
    "set_mode_gpu",
    "set_multiprocess",
    "set_random_seed",
    "set_solver_count",
    "set_solver_rank",
    "solver_count",
    "solver_rank",
]
__all__ += _solvers
