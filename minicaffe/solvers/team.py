"""What the training loop asks of its surroundings: other processes, and whoever watches it."""

from collections.abc import Callable
from typing import Any, TypeVar

from minicaffe.device.pending import Checkpoint
from minicaffe.net.net import Net

T = TypeVar("T")


class Team:
    """The processes that train one net. This class is a team of one; parallel.py has the rest."""

    rank = 0  # rank 0 alone tests and writes snapshots
    size = 1

    def share_weights(self, net: Net) -> None:
        """Give every rank the weights of rank 0."""

    def backward(self, net: Net, forward_done: Checkpoint) -> None:
        """Queue an iteration's last backward pass, and average the gradients over the ranks."""
        net._passes.backward()
        forward_done.reach()

    def any(self, *flags: bool) -> tuple[bool, ...]:
        """Say of each flag whether it is set on any rank."""
        return flags

    def gather(self, value: T) -> list[T]:
        """Return each rank's value."""
        return [value]


class Monitor:
    """Sees how training goes, and may ask for a snapshot or a stop after the current iteration."""

    wants_snapshot = False
    wants_stop = False

    def record(self, record: dict[str, Any]) -> None:
        """Take the figures of a display or a test."""

    def progress(self, iteration: int, read_loss: Callable[[], float]) -> None:
        """Note that an iteration is done. Reading its loss waits for the device."""
