"""What `minicaffe train` does beside the loop: signals, the progress bar and the metrics file."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr, suppress
from typing import Any

from tqdm import tqdm
from tqdm.contrib import DummyTqdmFile

from minicaffe.formats.metrics import append_record
from minicaffe.solvers.monitor import Monitor

_LOSS_INTERVAL = 0.5  # seconds between readings of the loss for the bar


@contextmanager
def on_signals(effects: Mapping[str, str], act: Callable[[str], None]) -> Iterator[None]:
    """Call `act(effect)` on each named signal that this system has."""
    by_number = {getattr(signal, name): effects[name] for name in effects if hasattr(signal, name)}
    earlier = {
        number: signal.signal(number, lambda caught, _: act(by_number[caught]))
        for number in by_number
    }
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


class Watcher(Monitor):
    def __init__(self, metrics: str | None) -> None:
        self._metrics = metrics
        self._bar: tqdm | None = None
        self._loss_time = 0.0

    def request(self, effect: str) -> None:
        if effect == "stop":
            self.wants_stop = True
        elif effect == "snapshot":
            self.wants_snapshot = True

    def record(self, record: dict[str, Any]) -> None:
        if self._metrics:
            append_record(self._metrics, record)

    def progress(self, iteration: int, read_loss: Callable[[], float]) -> None:
        if self._bar is None:
            return
        if time.monotonic() - self._loss_time > _LOSS_INTERVAL:
            self._bar.set_postfix_str(f"loss {read_loss():.4g}", refresh=False)
            self._loss_time = time.monotonic()
        self._bar.update(iteration - self._bar.n)

    @contextmanager
    def bar(self, start: int, end: int) -> Iterator[None]:
        """Show a progress bar under the log lines, if those go to a terminal."""
        terminal = sys.stderr
        if not terminal.isatty() or start >= end:
            yield
            return
        self._bar = tqdm(initial=start, total=end, unit="iter", file=terminal, dynamic_ncols=True)
        try:
            with redirect_stderr(DummyTqdmFile(terminal)):
                yield
        finally:
            with suppress(OSError):  # the terminal may have hung up
                self._bar.close()
            self._bar = None
