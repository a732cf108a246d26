"""The border between scripts and the device. Threads take turns, and held arrays stay current."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator

from minicaffe.device import choice, shortage
from minicaffe.device.memory import renew_leases

_turn = threading.RLock()
_depth = 0  # of nested calls in the thread whose turn it is


@contextlib.contextmanager
def _call(conclude: Callable[[], None]) -> Iterator[None]:
    global _depth
    with _turn:
        _depth += 1
        try:
            yield
            if _depth == 1:
                conclude()
        except BaseException as error:
            if _depth == 1:
                _relieve_and(conclude, error)
            raise
        finally:
            _depth -= 1
            if not _depth:
                shortage.suspect(None)


def public_call() -> contextlib.AbstractContextManager[None]:
    """Wrap all that a script can call and that uses the device. Calls may nest.

    At the end of the outermost, a fault that a kernel recorded is raised and held arrays are
    brought up to date.
    """
    return _call(_hand_over)


def turn() -> contextlib.AbstractContextManager[None]:
    """Only keep other threads off the device, and explain a shortage of memory."""
    return _call(lambda: None)


@contextlib.contextmanager
def user_code() -> Iterator[None]:
    """Wrap a call back into a script, such as a hook or a Python layer, within a public call."""
    global _depth
    with _turn:
        _hand_over()
        depth, _depth = _depth, 0
        suspect = shortage.suspect(None)  # the script and other threads answer for themselves
    for _ in range(depth):
        _turn.release()
    try:
        yield
    finally:
        for _ in range(depth):
            _turn.acquire()
        if depth:
            _depth = depth
            shortage.suspect(suspect)


def _relieve_and(conclude: Callable[[], None], error: BaseException) -> None:
    try:
        shortage.relieve(error)
    finally:
        with contextlib.suppress(Exception):  # the first error is the one to report
            conclude()


def _hand_over() -> None:
    renew_leases()
    for device in choice.opened():
        device.raise_fault()
        device.flush()


def _after_fork() -> None:
    global _turn, _depth
    _turn, _depth = threading.RLock(), 0  # the thread that held the turn may not exist here


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
