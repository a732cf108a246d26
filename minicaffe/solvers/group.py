"""Messages between ranks. A rank waits for the others asleep, and never for one that has left."""

import atexit
import importlib
import math
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

from minicaffe import ranks
from minicaffe.errors import MissingExtraError, TrainingError, UsageError

T = TypeVar("T")

_AFTER_ERROR = 30  # seconds that a failed script's other ranks have to save their work and end


def load_mpi() -> Any:
    try:
        return importlib.import_module("mpi4py.MPI")
    except (ImportError, RuntimeError) as error:  # the second, when it finds no MPI library
        raise MissingExtraError(
            f'Training on several devices needs "mpi4py" and an MPI library ({error}). '
            'Install them with: pip install "minicaffe[mpi]"'
        ) from error


def launched_ranks(patience: float = math.inf) -> Any:
    """Return a communicator of all that the launcher started, apart from a script's own traffic."""
    mpi = load_mpi()
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise UsageError("the solver must be made after MPI.Init() and before MPI.Finalize()")
    if (size := mpi.COMM_WORLD.size) < ranks.launched_count():
        raise UsageError(
            f"a launcher started several processes, but {mpi.get_vendor()[0]}, the MPI that "
            f"mpi4py loaded, sees only {size}, so they would train apart. Use that MPI's own "
            'mpiexec, or "minicaffe train --gpu" with a list of devices.'
        )
    world, request = mpi.COMM_WORLD.Idup()
    if not _wait(request.Test, patience):
        raise UsageError(f"not every rank has made a solver after {patience:g} s.")
    return world


class Group:
    """The ranks of a communicator. All of them must make the same calls in the same order."""

    def __init__(self, communicator: Any) -> None:
        self._mpi, self._ranks = load_mpi(), communicator
        self.rank, self.size = communicator.rank, communicator.size
        machine = communicator.Split_type(self._mpi.COMM_TYPE_SHARED)
        self.local_rank, self.local_size = machine.rank, machine.size
        self._meetings = 0
        self._left: dict[int, int] = {}  # the ranks that have ended, and after how many meetings
        self._process = os.getpid()

    def gather(self, value: T) -> list[T]:
        """Return each rank's value."""
        self._meet()
        return self._ranks.allgather(value)

    def add_up(self, values: np.ndarray) -> None:
        self._meet()
        self._ranks.Allreduce(self._mpi.IN_PLACE, values)

    def broadcast(self, values: np.ndarray) -> None:
        self._ranks.Bcast(values)

    def split(self, key: object) -> "Group":
        """Return the group of the ranks that give the same key."""
        return Group(self._ranks.Split(self.gather(key).index(key)))

    def roll_call(self) -> Callable[[float], bool]:
        """Return a function for another thread: do all ranks call it, within so many seconds?"""
        line = self._ranks.Dup()
        threads_may_call = self._mpi.Query_thread() == self._mpi.THREAD_MULTIPLE
        return lambda seconds: not threads_may_call or _wait(line.Ibarrier().Test, seconds)

    def announce_exit(self) -> None:
        """Tell the other ranks when this script ends, as they may still be waiting for it."""
        atexit.register(self._leave)

    def abort(self) -> NoReturn:
        """End every rank, with a failing status."""
        time.sleep(0.2)  # the launcher drops output that it has not passed on yet
        self._mpi.COMM_WORLD.Abort(1)
        raise SystemExit(1)

    def _meet(self) -> None:
        self._meetings += 1
        request = self._ranks.Ibarrier()

        def all_are_here() -> bool:
            for rank, meetings in self._leavers().items():
                if meetings < self._meetings:
                    raise TrainingError(f"rank {rank} has ended, so the others cannot train on")
            return request.Test()

        _wait(all_are_here)

    def _leavers(self) -> dict[int, int]:
        while self._ranks.iprobe():
            self._left.update(self._ranks.recv())
        return self._left

    def _leave(self) -> None:
        if self._mpi.Is_finalized() or os.getpid() != self._process:
            return
        others = [rank for rank in range(self.size) if rank != self.rank]
        notes = [self._ranks.isend({self.rank: self._meetings}, rank) for rank in others]
        patience = _AFTER_ERROR if hasattr(sys, "last_value") else math.inf  # set by a traceback
        if not _wait(lambda: len(self._leavers()) == len(others), patience):
            self.abort()
        self._mpi.Request.waitall(notes)


def _wait(is_done: Callable[[], bool], patience: float = math.inf) -> bool:
    """Wait asleep. MPI would spin, on a core that a CPU device needs."""
    start = time.perf_counter()
    while not is_done():
        if (waited := time.perf_counter() - start) > patience:
            return False
        time.sleep(min(waited / 20, 0.01))
    return True
