"""Threads that make a source's batches ahead of their use.

Threads are enough: OpenCV and NumPy do the heavy work, and let go of the GIL for it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from queue import SimpleQueue
from typing import Any

from minicaffe.data import images
from minicaffe.data.source import Arrays, Deal, Place, Source
from minicaffe.errors import OutOfMemoryError, UsageError

Batch = tuple[Arrays, Place]  # the tops' values, and the place after them

SWITCH = "MINICAFFE_DATA_WORKERS"
_MOST_BY_DEFAULT = 8  # each holds a batch, and more would only queue for the GIL
_MOST = 64  # of workers, and of batches ahead

# The garbage collector may stop a thread from code that holds a lock which the thread needs.
_PATIENCE_SECONDS = 5


def worker_count(source: Source) -> int:
    if given := os.environ.get(SWITCH, "").strip():
        if given not in map(str, range(1, _MOST + 1)):
            raise UsageError(f'{SWITCH} must be a whole number from 1 to {_MOST}, not "{given}"')
        return int(given)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT) if source.is_heavy else 1


class _StoppedError(Exception):
    """Ends a batch that nobody will take."""


class Workers:
    """Each takes the next records in turn, and makes a whole batch of them beside the others.

    Batches come out in order, and an error is raised in place of the batch that it spoilt.
    The queues are SimpleQueues because those alone may be used from a finalizer.
    """

    def __init__(self, source: Source, deal: Deal, place: Place, ahead: int) -> None:
        count = worker_count(source)
        self.deal, self._source, self._shares = deal, source, source.shares(deal, place)
        self._turn = threading.Lock()
        self._orders: SimpleQueue[SimpleQueue[Batch | BaseException] | None] = SimpleQueue()
        self._awaited: deque[SimpleQueue[Batch | BaseException]] = deque()
        self._stopped, self._process = False, os.getpid()
        self._on_stop = ExitStack()
        self._closer: threading.Thread | None = None
        if source.is_heavy:
            self._on_stop.enter_context(images.without_own_threads())
        for _ in range(min(max(ahead, count), _MOST)):
            self._order()
        self._threads = [
            threading.Thread(target=self._work, name="minicaffe data", daemon=True)
            for _ in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def take(self) -> Batch:
        if os.getpid() != self._process:
            raise UsageError("a net that has run cannot go on reading data in a forked process")
        result = self._awaited.popleft().get()
        if isinstance(result, MemoryError):
            raise OutOfMemoryError("the host has no room for a batch of data") from result
        if isinstance(result, BaseException):
            raise result
        self._order()
        return result

    def stop(self, then: Callable[[], None] = lambda: None) -> None:
        """End the threads, each after its present record, and call `then` once none is reading."""
        self._stopped = True
        self._on_stop.callback(then)
        for _ in self._threads:
            self._orders.put(None)
        if threading.current_thread() in self._threads:
            self._closer = threading.current_thread()  # the collector caught it in mid-work
        else:
            self._finish()

    def _finish(self) -> None:
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(_PATIENCE_SECONDS)
        self._on_stop.close()

    def _order(self) -> None:
        self._awaited.append(SimpleQueue())
        self._orders.put(self._awaited[-1])

    def _work(self) -> None:
        while self._fill_order():
            pass
        with self._turn:
            self._shares.close()
        if self._closer is threading.current_thread():
            self._finish()

    def _fill_order(self) -> bool:
        order = None
        try:
            with self._turn:  # so that orders and records are paired in the same sequence
                if (order := self._orders.get()) is None or self._stopped:
                    return False
                items, position, place = next(self._shares)
            order.put((self._source.batch(self._until_stopped(items), self.deal, position), place))
        except BaseException as error:
            if order:
                order.put(error)
        return True

    def _until_stopped(self, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            if self._stopped:
                raise _StoppedError
            yield item
