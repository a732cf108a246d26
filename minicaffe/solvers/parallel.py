"""Data-parallel training over MPI. Training on one device never imports this module."""

from __future__ import annotations

import importlib
import logging
import time
from typing import Any, NoReturn, TypeVar

import numpy as np

from minicaffe import ranks, seeding
from minicaffe.device import View, public_call
from minicaffe.device.pending import Checkpoint, fetch
from minicaffe.errors import MissingExtraError, UsageError
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.solvers.rules import has_gradient
from minicaffe.solvers.team import Team

T = TypeVar("T")

_MOST_BUCKETS = 8
_LEAST_BUCKET = 2**18  # floats; in a smaller message the latency would count


def load_mpi() -> Any:
    try:
        return importlib.import_module("mpi4py.MPI")
    except (ImportError, RuntimeError) as error:  # the second, when it finds no MPI library
        raise MissingExtraError(
            f'Training on several devices needs "mpi4py" and an MPI library ({error}). '
            'Install them with: pip install "minicaffe[mpi]"'
        ) from error


class Bucket:
    """The gradients that are complete once the backward pass has come down to layer `first`."""

    def __init__(self, first: int, grads: list[View]) -> None:
        self.first = first
        self.grads = grads
        ends = np.cumsum([view.count for view in grads], dtype=np.int64)
        self.values = np.empty(ends[-1] if grads else 0, np.float32)
        self.parts = np.split(self.values, ends[:-1])


def plan_buckets(net: Net) -> list[Bucket]:
    """Cut the backward pass into a few runs of layers. The last run ends at layer 0."""
    wiring = net._wiring
    by_layer: dict[object, list[View]] = {}  # a shared parameter is under its first layer
    for param in filter(has_gradient, wiring.params):
        if param.blob.count:
            by_layer.setdefault(param.layer, []).append(param.blob.grads)
    total = sum(view.count for views in by_layer.values() for view in views)
    wanted = max(total / _MOST_BUCKETS, _LEAST_BUCKET)
    followers = {node for step in net._passes.steps.values() for node in step.nodes[1:]}
    buckets, grads, size = [], [], 0
    for index, node in reversed(list(enumerate(wiring.nodes))):
        for view in by_layer.get(node.layer, ()):
            grads.append(view)
            size += view.count
        if index == 0 or (size >= wanted and node not in followers):  # fused layers stay together
            buckets.append(Bucket(index, grads))
            grads, size = [], 0
    return buckets


class MpiTeam(Team):
    """All the ranks that one launcher started. Make it before any net."""

    def __init__(self, launched: int) -> None:
        self._mpi = mpi = load_mpi()
        self._world = world = mpi.COMM_WORLD
        self.rank, self.size = world.rank, world.size
        if self.size < launched:
            raise UsageError(
                f"a launcher started several processes, but {mpi.get_vendor()[0]}, the MPI that "
                f"mpi4py loaded, sees only {self.size}. They would train apart and overwrite each "
                "other's snapshots. Use that MPI's own mpiexec, or --gpu with a list of devices."
            )
        machine = world.Split_type(mpi.COMM_TYPE_SHARED)
        self.local_rank, self.local_size = machine.rank, machine.size
        self._buckets: list[Bucket] = []
        ranks.set_solver_count(self.size)
        ranks.set_solver_rank(self.rank)
        seeding.set_random_seed(world.bcast(seeding.new_seed()))  # one shuffle is dealt to all
        if self.rank:
            logger.setLevel(logging.ERROR)

    def share_weights(self, net: Net) -> None:
        self._buckets = plan_buckets(net)
        _wait(self._world.Ibarrier())
        with public_call():
            for param in net._wiring.params:
                values = param.blob.values.read().copy()
                self._world.Bcast(values)
                param.blob.values.write(values)

    def backward(self, net: Net, forward_done: Checkpoint) -> None:
        """Queue all of the pass first. Each bucket then travels while the device goes on."""
        last, copies = len(net.layers) - 1, []
        for bucket in self._buckets:
            net._passes.backward(last, bucket.first)
            copies.append(list(map(fetch, bucket.grads, bucket.parts)))
            last = bucket.first - 1
        forward_done.reach()  # a bad batch's gradients never leave their rank
        for bucket, events in zip(self._buckets, copies):
            if events:
                events[-1].wait()
                self._average(bucket)

    def any(self, *flags: bool) -> tuple[bool, ...]:
        counts = np.array(flags, np.int32)
        _wait(self._world.Iallreduce(self._mpi.IN_PLACE, counts))
        return tuple(map(bool, counts))

    def gather(self, value: T) -> list[T]:
        return self._world.allgather(value)

    def abort(self) -> NoReturn:
        """End every rank, with a failing status."""
        time.sleep(0.2)  # the launcher drops output that it has not passed on yet
        self._world.Abort(1)
        raise SystemExit(1)

    def _average(self, bucket: Bucket) -> None:
        _wait(self._world.Ibarrier())
        self._world.Allreduce(self._mpi.IN_PLACE, bucket.values)
        bucket.values *= np.float32(1 / self.size)
        for view, part in zip(bucket.grads, bucket.parts):
            view.send(part)


def _wait(request: Any) -> None:
    """Wait for the other ranks asleep. MPI would spin, on a core that a CPU device needs."""
    start = time.perf_counter()
    while not request.Test():
        time.sleep(min((time.perf_counter() - start) / 20, 0.01))
