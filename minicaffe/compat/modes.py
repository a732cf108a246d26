"""Caffe's global switches, its log calls and its stopwatch."""

import logging
import time

from minicaffe import device, ranks
from minicaffe.device import choice
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.solvers import Solver

_NO_NCCL = (
    'NCCL is for CUDA. To train on several devices, run "minicaffe train --gpu 0,1", or start '
    "the script with mpiexec and make one solver, from the same file, in each of its processes."
)


def set_mode_cpu() -> None:
    """Prefer a CPU device. If there is none, a GPU serves."""
    device.prefer("cpu")


def set_mode_gpu() -> None:
    """Prefer a GPU, as is the default. If there is none, a CPU device serves."""
    device.prefer("gpu")


def init_log(level: int = 0, stderr: bool = True) -> None:
    """Hide the lines below a level: 0 is INFO, 1 WARNING and 2 ERROR. They all go to stderr."""
    logger.setLevel(logging.INFO + 10 * level)


def log(message: str) -> None:
    """Write an INFO line to the log."""
    logger.info("%s", message, stacklevel=2)


def has_nccl() -> bool:
    """Return False: processes that train together talk through MPI."""
    return False


def set_multiprocess(enabled: bool) -> None:
    """Accept Caffe's switch. Each solver of a group has its own process in any case."""


class NCCL:
    """Stands where scripts look for NVIDIA's library. Under mpiexec, its work is already done."""

    def __init__(self, solver: Solver | None = None, uid: object = None) -> None:
        if solver is None or solver.trainers.size < ranks.solver_count() or not ranks.is_rank():
            raise UsageError(_NO_NCCL)
        self._solver = solver

    @staticmethod
    def new_uid() -> str:
        if not ranks.is_rank():
            raise UsageError(_NO_NCCL)
        return "MPI"

    def bcast(self) -> None:
        """Give every rank the weights of rank 0."""
        self._solver.trainers.broadcast_weights(self._solver.net)

    def __call__(self, layer: int = 0) -> None:
        """Do nothing as a callback or a hook: the solver averages the gradients itself."""


class Timer:
    """A stopwatch that counts the work queued on the device. `ms` is the last time measured."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._seconds = 0.0

    def start(self) -> None:
        if self._started is None:
            self._started = _settled_time()

    def stop(self) -> None:
        if self._started is not None:
            self._seconds, self._started = _settled_time() - self._started, None

    @property
    def ms(self) -> float:
        """The milliseconds from `start` to `stop`. Reading it stops a running timer."""
        self.stop()
        return 1000 * self._seconds


def _settled_time() -> float:
    for opened in choice.opened():
        opened.finish()
    return time.perf_counter()
