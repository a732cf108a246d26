"""Uploads that overlap with kernels."""

from typing import Any

import numpy as np

from minicaffe.device.runtime import Device


class Stage:
    """A buffer that a second queue fills, while kernels still read what the values will replace."""

    def __init__(self) -> None:
        self._buffer: Any = None
        self._emptied: list[Any] = []

    def pass_on(self, device: Device, values: np.ndarray, target: Any, offset: int) -> Any:
        """Return the event after which `values` may change."""
        if self._buffer is None or self._buffer.size < values.nbytes:
            self._buffer, self._emptied = device.allocate(values.size), []
        device.queue.flush()  # one queue may wait for another's event only once that is flushed
        filled = device.upload(self._buffer, values, 0, device.upload_queue, self._emptied)
        device.upload_queue.flush()
        self._emptied = [device.copy(target, offset, self._buffer, values.size, [filled])]
        return filled
