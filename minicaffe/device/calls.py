"""The border between scripts and the device. Threads take turns, and held arrays stay current.

Ctrl-C can strike between any two statements here, and a notebook then carries on. So the turn is no
lock or count that must be given back: it lapses when the frame that took it has ended.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from types import FrameType

from minicaffe.device import choice, shortage
from minicaffe.device.memory import renew_leases

_PATIENCE_SECONDS = 0.1  # after which a waiting thread looks whether the turn has lapsed

# Threads, each with the frame of its outermost call. The first has the turn, and any other is about
# to withdraw. Each change of a list is atomic, so this needs no lock.
_claims: list[tuple[int, FrameType]] = []
_given_up: SimpleQueue[None] = SimpleQueue()


class _Call:
    def __init__(self, conclude: Callable[[], None]) -> None:
        self._conclude = conclude

    def __enter__(self) -> None:
        self._is_nested = _own_frame() is not None
        if not self._is_nested:
            _take_turn(sys._getframe(1))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_nested:
            return
        try:
            if error is not None:
                if not _own_frame():  # it was interrupted on its way back from a script's code
                    _take_turn(sys._getframe(1))
                _relieve_and(self._conclude, error)
                return
            try:
                self._conclude()
            except BaseException as late:
                _relieve_and(self._conclude, late)
                raise
        finally:
            _give_up_turn()


def public_call() -> contextlib.AbstractContextManager[None]:
    """Wrap all that a script can call and that uses the device. Calls may nest.

    At the end of the outermost, a fault that a kernel recorded is raised and held arrays are
    brought up to date.
    """
    return _Call(_hand_over)


def turn() -> contextlib.AbstractContextManager[None]:
    """Only keep other threads off the device, and explain a shortage of memory."""
    return _Call(lambda: None)


class user_code:
    """Wrap a call back into a script, such as a hook or a Python layer, within a public call."""

    def __enter__(self) -> None:
        self._frame = _own_frame()
        with turn():
            _hand_over()
            self._suspect = shortage.suspect(None)  # the script answers for itself
        _give_up_turn()

    def __exit__(self, *_: object) -> None:
        if self._frame:
            _take_turn(self._frame)
            shortage.suspect(self._suspect)


def _own_frame() -> FrameType | None:
    """Return the frame of the call that this thread is within, if it has the turn."""
    for thread, frame in _claims[:1]:
        if thread == threading.get_ident() and _is_running(frame):
            return frame
    return None


def _is_running(frame: FrameType) -> bool:
    try:
        frame.clear()  # which Python refuses until the frame has ended
    except RuntimeError:
        return True
    return False


def _take_turn(frame: FrameType) -> None:
    own = threading.get_ident(), frame
    while True:
        _claims.append(own)
        if (first := _claims[0]) == own:
            return
        _claims.remove(own)
        with contextlib.suppress(Empty, ValueError):  # another thread may remove it first
            if _is_running(first[1]):
                _given_up.get(timeout=_PATIENCE_SECONDS)
            else:
                _claims.remove(first)


def _give_up_turn() -> None:
    if frame := _own_frame():
        shortage.suspect(None)
        _claims.remove((threading.get_ident(), frame))
        if _given_up.empty():
            _given_up.put(None)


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
    """The thread that had the turn may not exist here."""
    global _claims, _given_up
    _claims, _given_up = [], SimpleQueue()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
