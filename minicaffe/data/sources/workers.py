"""Threads that make a source's batches ahead of their use.

Threads are enough: OpenCV and NumPy do the heavy work, and let go of the GIL for it.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from queue import SimpleQueue
from typing import Any

from minicaffe.data.sources.base import Arrays, Place, Shard, Source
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

    def __init__(self, source: Source, shard: Shard, place: Place, ahead: int) -> None:
        count = worker_count(source)
        self.shard, self._source, self._raw_batches = (
            shard,
            source,
            source.raw_batches(shard, place),
        )
        self._turn = threading.Lock()
        self._orders: SimpleQueue[SimpleQueue[Batch | BaseException] | None] = SimpleQueue()
        self._awaited: deque[SimpleQueue[Batch | BaseException]] = deque()
        self._stopped, self._process = False, os.getpid()
        self._closer: threading.Thread | None = None
        self._threads: list[threading.Thread] = []
        for _ in range(min(max(ahead, count), _MOST)):
            self._order()
        try:
            for _ in range(count):
                thread = threading.Thread(target=self._work, name="minicaffe data", daemon=True)
                self._threads.append(thread)
                thread.start()
        except BaseException:  # Ctrl-C, or the system's limit: nobody else could end the others
            self.stop()
            raise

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
        self._stopped, self._then = True, then
        for _ in self._threads:
            self._orders.put(None)
        if threading.current_thread() in self._threads:
            self._closer = threading.current_thread()  # the collector caught it in mid-work
        else:
            self._finish()

    def _finish(self) -> None:
        for thread in self._threads:
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(_PATIENCE_SECONDS)
        self._then()

    def _order(self) -> None:
        self._awaited.append(SimpleQueue())
        self._orders.put(self._awaited[-1])

    def _work(self) -> None:
        while self._fill_order():
            pass
        with self._turn:
            self._raw_batches.close()
        if self._closer is threading.current_thread():
            self._finish()

    def _fill_order(self) -> bool:
        order = None
        try:
            with self._turn:  # so that orders and records are paired in the same sequence
                if (order := self._orders.get()) is None or self._stopped:
                    return False
                items, position, place = next(self._raw_batches)
            order.put((self._source.batch(self._until_stopped(items), self.shard, position), place))
        except BaseException as error:
            if order:
                order.put(error)
        return True

    def _until_stopped(self, items: Sequence[Any]) -> Iterator[Any]:
        for item in items:
            if self._stopped:
                raise _StoppedError
            yield item
