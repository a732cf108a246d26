"""Running out of memory: one error, however the driver says it, and room to try again."""

from __future__ import annotations

import traceback
from collections.abc import Callable

from minicaffe.device import choice, drivers, memory
from minicaffe.device.scratch import scratch
from minicaffe.errors import OutOfMemoryError

_CURE = "Lower the batch size: reshape the net's inputs, or make a new net."
_suspect: Callable[[], str] | None = None


def suspect(give_up: Callable[[], str] | None) -> None:
    """Name the work that is to blame for a shortage from now on. Drivers report them late.

    `give_up` frees what that work took, and returns a sentence about what it needs.
    """
    global _suspect
    _suspect = give_up


def relieve(error: BaseException) -> None:
    """If `error` is a shortage, free what can be made again, and add the sizes and the cure.

    If it is the driver's own, raise ours in its place.
    """
    if isinstance(error, OutOfMemoryError) and not error.is_relieved:
        _give_way(error, error.__cause__)
    elif choice.opened() and (code := drivers.shortage_in(error)):
        _give_way(shortage := choice.current().out_of_memory(code), error)
        raise shortage from error


def _give_way(shortage: OutOfMemoryError, cause: BaseException | None) -> None:
    sentences = [str(shortage)]
    if taken := sum(each.count for each in memory.on_devices()):
        sentences.append(f"{4 * taken / 2**20:.0f} MB were in use.")
    for error in filter(None, (shortage, cause)):  # or a retry in `except` would find no room
        traceback.clear_frames(error.__traceback__)
    sentences += [_suspect()] if _suspect else []
    suspect(None)
    memory.give_way()
    for device in choice.opened():
        device.cache.pop(scratch, None)
    shortage.args, shortage.is_relieved = (" ".join([*sentences, _CURE]),), True
