"""The border between scripts and the device. Threads take turns, and held arrays stay current.

Ctrl-C can strike between any two statements here, and a notebook then carries on. So nothing is
counted: a call is nested only if the frame that opened the outermost one is still on the stack.
"""

import contextlib
import os
import sys
import threading
from collections.abc import Callable
from types import FrameType

from minicaffe.device import choice, shortage
from minicaffe.device.memory import renew_leases


class _Thread(threading.local):
    opener: FrameType | None = None  # of its outermost call


_thread = _Thread()
_turn = threading.RLock()


class _Call:
    def __init__(self, conclude: Callable[[], None]) -> None:
        self._conclude = conclude

    def __enter__(self) -> None:
        caller = sys._getframe(1)
        self._is_nested = _is_within_a_call(caller)
        if not self._is_nested:
            _turn.acquire()
            _thread.opener = caller

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._is_nested:
            return
        try:
            if error is not None:
                _relieve_and(self._conclude, error)
                return
            try:
                self._conclude()
            except BaseException as late:
                _relieve_and(self._conclude, late)
                raise
        finally:
            shortage.suspect(None)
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
        self._opener = _thread.opener if _is_within_a_call(sys._getframe(1)) else None
        with _turn:
            _hand_over()
            self._suspect = shortage.suspect(None)  # the script answers for itself
        _give_up_turn()

    def __exit__(self, *_: object) -> None:
        if self._opener:
            _turn.acquire()
            _thread.opener = self._opener
            shortage.suspect(self._suspect)


def _is_within_a_call(frame: FrameType | None) -> bool:
    opener = _thread.opener
    while opener and frame and frame is not opener:
        frame = frame.f_back
    return bool(opener and frame)


def _give_up_turn() -> None:
    """Release it as often as it is held, which an interrupt may have made twice, or not at all."""
    _thread.opener = None
    try:
        while True:
            _turn.release()
    except RuntimeError:
        pass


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
    global _turn
    _turn = threading.RLock()  # the thread that held the turn may not exist here


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
