"""Whoever watches the training loop."""

from collections.abc import Callable
from typing import Any


class Monitor:
    """Sees how training goes, and may ask for a snapshot or a stop after the current iteration."""

    wants_snapshot = False
    wants_stop = False

    def record(self, record: dict[str, Any]) -> None:
        """Take the figures of a display or a test."""

    def progress(self, iteration: int, read_loss: Callable[[], float]) -> None:
        """Note that an iteration is done. Reading its loss waits for the device."""
