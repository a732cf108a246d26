"""Downloads that are queued now and awaited later, while the device goes on with what follows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minicaffe.device import faults
from minicaffe.device.choice import current
from minicaffe.device.view import View


def fetch(view: View, target: np.ndarray) -> Any:
    """Queue a copy of a dense view into `target`, which holds it after the result's `wait()`."""
    device = current()
    return device.start_download(view.memory.buffer(device, False), target, view.reshape(-1).offset)


class Checkpoint:
    """A place in the queue, and the fault record as it stood there.

    The single values among `wanted` come along, so that reading a loss waits for no later work.
    """

    def __init__(self, wanted: Sequence[View] = ()) -> None:
        self._device = device = current()
        self._checks = device.checks_queued
        singles = [view.memory for view in wanted if view.memory.count == 1]
        singles = [] if device.shares_memory else singles[: faults.PASSENGERS]
        for place, memory in enumerate(singles, faults.RECORD_SIZE):
            device.copy(device.fault_record, place, memory.buffer(device, write=False), 1)
        self._passengers = [(memory, memory.version) for memory in singles]
        self._record = np.empty(faults.RECORD_SIZE + len(singles), np.int32)
        self._event = device.start_download(device.fault_record, self._record)

    def reach(self) -> None:
        """Wait for the work before this place, and not for later work. Raise its fault, if any."""
        device = self._device
        device.flush()
        self._event.wait()
        device.counts["checkpoints"] += 1
        if self._record[0]:
            device.raise_fault()
        device.checks_passed = max(device.checks_passed, self._checks)
        values = self._record[faults.RECORD_SIZE :].view(np.float32)
        for (memory, version), value in zip(self._passengers, values):
            if memory.version == version:
                memory.receive(value)
