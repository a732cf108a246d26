"""Downloads that are queued now and awaited later, while the device goes on with what follows."""

from typing import Any

import numpy as np

from minicaffe.device import faults
from minicaffe.device.choice import current
from minicaffe.device.view import View


def fetch(view: View, target: np.ndarray) -> Any:
    """Queue a copy of a dense view into `target`, which holds it after the result's `wait()`."""
    device = current()
    source, offset = view.memory.buffer(device, write=False), 4 * view.reshape(-1).offset
    event = device.cl.enqueue_copy(
        device.queue, target, source, src_offset=offset, is_blocking=False
    )
    device.queue.flush()
    device.busy = True
    device.count_transfer("download", target)
    return event


class Checkpoint:
    """A place in the queue, and the fault record as it stood there."""

    def __init__(self) -> None:
        self._device = device = current()
        self._record = np.empty(faults.RECORD_SIZE, np.int32)
        self._event = device.cl.enqueue_copy(
            device.queue, self._record, device.fault_record, is_blocking=False
        )
        device.queue.flush()

    def reach(self) -> None:
        """Wait for the work before this place, and not for later work. Raise its fault, if any."""
        self._device.queue.flush()
        self._event.wait()
        self._device.counts["checkpoints"] += 1
        if self._record[0]:
            self._device.raise_fault()
