"""A thread that makes batches ahead of their use."""

import threading
from collections.abc import Generator
from contextlib import closing
from queue import SimpleQueue

from minicaffe.data.source import Batch
from minicaffe.errors import OutOfMemoryError, UsageError

# The garbage collector may stop a thread from code that holds a lock which the thread needs.
_PATIENCE_SECONDS = 5


class Prefetcher:
    """Stays up to `depth` batches ahead. An error is raised in place of the batch that it spoilt.

    It uses SimpleQueue because that alone may be used from a finalizer.
    """

    def __init__(self, batches: Generator[Batch, None, None], depth: int) -> None:
        self._requests: SimpleQueue[None] = SimpleQueue()
        self._results: SimpleQueue[Batch | BaseException] = SimpleQueue()
        self._stopped = False
        for _ in range(depth):
            self._requests.put(None)
        self._thread = threading.Thread(
            target=self._work, args=(batches,), name="minicaffe prefetch", daemon=True
        )
        self._thread.start()

    def take(self) -> Batch:
        if not self._thread.is_alive() and self._results.empty():
            raise UsageError("a net that has run cannot go on reading data in a forked process")
        result = self._results.get()
        if isinstance(result, MemoryError):
            raise OutOfMemoryError("the host has no room for a batch of data") from result
        if isinstance(result, BaseException):
            raise result
        self._requests.put(None)
        return result

    def stop(self) -> None:
        self._stopped = True
        self._requests.put(None)
        if self._thread is not threading.current_thread():
            self._thread.join(_PATIENCE_SECONDS)

    def _work(self, batches: Generator[Batch, None, None]) -> None:
        try:
            with closing(batches):
                while self._requests.get() is None and not self._stopped:
                    self._results.put(next(batches))
        except BaseException as error:
            self._results.put(error)
