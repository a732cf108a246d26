"""Data-parallel training over MPI. Training on one device never imports this module."""

from __future__ import annotations

import logging

import numpy as np

from minicaffe import ranks, seeding
from minicaffe.device import View, public_call
from minicaffe.device.pending import Checkpoint, fetch
from minicaffe.errors import UsageError
from minicaffe.glog import logger
from minicaffe.net.net import Net
from minicaffe.solvers.group import Group
from minicaffe.solvers.rules import has_gradient
from minicaffe.solvers.snapshots import LayerStates, layer_states
from minicaffe.solvers.trainers import Trainers

_MOST_BUCKETS = 8
_LEAST_BUCKET = 2**18  # floats; in a smaller message the latency would count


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
    wiring = net.engine.wiring
    by_layer: dict[object, list[View]] = {}  # a shared parameter is under its first layer
    for param in filter(has_gradient, wiring.params):
        if param.blob.count:
            by_layer.setdefault(param.layer, []).append(param.blob.grads)
    total = sum(view.count for views in by_layer.values() for view in views)
    wanted = max(total / _MOST_BUCKETS, _LEAST_BUCKET)
    followers = {node for chain, _ in net.engine.backward_steps() for node in chain[1:]}
    buckets, grads, size = [], [], 0
    for index, node in reversed(list(enumerate(wiring.nodes))):
        for view in by_layer.get(node.layer, ()):
            grads.append(view)
            size += view.count
        if index == 0 or (size >= wanted and node not in followers):  # fused layers stay together
            buckets.append(Bucket(index, grads))
            grads, size = [], 0
    return buckets


def running_statistics(net: Net) -> list[View]:
    """A Python layer cannot declare them, so any parameter of its that does not learn counts."""
    return [
        param.blob.values
        for param in net.engine.wiring.params
        if param.index in param.layer.statistics
        or (param.layer.type == "Python" and not param.spec.lr_mult)
        if param.blob.count
    ]


class MpiTrainers(Trainers):
    """The ranks of a group, as they train one net. Make it before that net."""

    def __init__(self, group: Group, tests_everywhere: bool) -> None:
        self._group = group
        self.rank, self.size = group.rank, group.size
        self.has_test_nets = tests_everywhere or self.rank == 0
        self._buckets: list[Bucket] = []
        self._statistics: list[View] = []
        self._states: list[LayerStates] = []
        ranks.set_solver_count(self.size)
        ranks.set_solver_rank(self.rank)
        random = seeding.generator().bit_generator
        random.state = group.gather(random.state)[0]  # one shuffle is dealt to all
        if self.rank:
            logger.setLevel(logging.ERROR)

    def broadcast_weights(self, net: Net) -> None:
        self._buckets, self._statistics = plan_buckets(net), running_statistics(net)
        params = net.engine.wiring.params
        layout = [(tuple(param.blob.shape), param.spec.lr_mult) for param in params]
        if any(other != layout for other in self._group.gather(layout)):
            raise UsageError("the ranks train together, but their nets have different parameters")
        with public_call():
            for param in params:
                values = param.blob.values.read().copy()
                self._group.broadcast(values)
                param.blob.values.write(values)
            self._states = self._group.gather(layer_states(net))

    def backward(self, net: Net, forward_done: Checkpoint) -> None:
        """Queue all of the pass first. Each bucket then travels while the device goes on."""
        last, copies = len(net.layers) - 1, []
        for bucket in self._buckets:
            net.engine.backward(last, bucket.first)
            copies.append(list(map(fetch, bucket.grads, bucket.parts)))
            last = bucket.first - 1
        forward_done.reach()  # a bad batch's gradients never leave their rank
        for bucket, events in zip(self._buckets, copies):
            if events:
                events[-1].wait()
                self._average(bucket)

    def average_gradients(self) -> None:
        for bucket in self._buckets:
            if bucket.grads:
                list(map(fetch, bucket.grads, bucket.parts))[-1].wait()
                self._average(bucket)

    def synchronise(self, net: Net) -> None:
        """Doing this in every iteration keeps a run the same wherever it is tested or stopped."""
        if self._statistics:
            own = Bucket(0, self._statistics)
            list(map(fetch, self._statistics, own.parts))[-1].wait()
            total = own.values.astype(np.float64)  # so equal values, as frozen ones are, stay exact
            self._group.add_up(total)
            mean = Bucket(0, self._statistics)
            mean.values[...] = total / self.size
            for view, old, new in zip(self._statistics, own.parts, mean.parts):
                if not np.array_equal(old, new):
                    view.send(new)
        self._states = self._group.gather(layer_states(net))

    def agree(self, action: str) -> None:
        actions = self._group.gather(action)
        for rank, other in enumerate(actions):
            if other != actions[0]:
                raise UsageError(
                    f"the ranks train together, so all must make the same calls, but rank 0 is at "
                    f"{actions[0]} and rank {rank} at {other}"
                )

    def any(self, *flags: bool) -> tuple[bool, ...]:
        counts = np.array(flags, np.int32)
        self._group.add_up(counts)
        return tuple(map(bool, counts))

    def mean(self, value: float) -> float:
        return sum(self._group.gather(value)) / self.size

    def layer_states(self, net: Net) -> list[LayerStates]:
        own = layer_states(net)
        return [own if rank == self.rank else states for rank, states in enumerate(self._states)]

    def _average(self, bucket: Bucket) -> None:
        self._group.add_up(bucket.values)
        bucket.values *= np.float32(1 / self.size)
        for view, part in zip(bucket.grads, bucket.parts):
            view.send(part)
