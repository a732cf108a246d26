"""What the training loop asks of the other processes."""

from minicaffe.device import drivers
from minicaffe.device.pending import Checkpoint
from minicaffe.net.net import Net
from minicaffe.solvers.snapshots import LayerStates, layer_states


def gpu_numbers() -> list[int]:
    return [i for i, device in enumerate(drivers.devices()) if not drivers.is_cpu(device)]


class Trainers:
    """The processes that train one net. This class is one alone; parallel.py has several."""

    rank = 0  # rank 0 alone tests and writes snapshots
    size = 1
    has_test_nets = True

    def broadcast_weights(self, net: Net) -> None:
        """Give every rank the weights of rank 0."""

    def backward(self, net: Net, forward_done: Checkpoint) -> None:
        """Queue an iteration's last backward pass, and average the gradients over the ranks."""
        net.engine.backward()
        forward_done.reach()

    def average_gradients(self) -> None:
        """Average the gradients that a script's own passes have left."""

    def synchronise(self, net: Net) -> None:
        """After forward passes: average the running statistics, and note the layers' states."""

    def agree(self, action: str) -> None:
        """Wait for every rank, and fail unless all are about to do the same."""

    def any(self, *flags: bool) -> tuple[bool, ...]:
        """Say of each flag whether it is set on any rank."""
        return flags

    def mean(self, value: float) -> float:
        """Return the mean of the ranks' values, which is the very same on each."""
        return value

    def layer_states(self, net: Net) -> list[LayerStates]:
        """Return each rank's. This waits for no one, as scripts snapshot on rank 0 alone."""
        return [layer_states(net)]
