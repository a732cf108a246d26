"""Running out of memory: one error, however the driver says it, and room to try again."""

from __future__ import annotations

import traceback
from collections.abc import Callable

from minicaffe.device import choice, drivers, memory, tape
from minicaffe.device.scratch import scratch
from minicaffe.errors import OutOfMemoryError

Suspect = Callable[[], int]  # frees what some work took, and returns the bytes that it needs

_NEEDS = " The whole net needs"
_CURE = " Lower the batch size: reshape the net's inputs, or lower batch_size in its definition."
_suspect: Suspect | None = None


def suspect(give_up: Suspect | None) -> Suspect | None:
    """Name the work that is to blame for a shortage from now on, and return the one before.

    Drivers report a shortage late, so the blame outlasts the queueing of the work.
    """
    global _suspect
    before, _suspect = _suspect, give_up
    return before


def relieve(error: BaseException) -> None:
    """If `error` is a shortage, free what can be made again, and add the sizes and the cure.

    If it is the driver's own, raise ours in its place.
    """
    if isinstance(error, OutOfMemoryError):
        _give_way(error, error.__cause__)
    elif choice.opened() and (code := drivers.shortage_in(error)):
        _give_way(shortage := choice.current().out_of_memory(code), error)
        raise shortage from error


def _give_way(shortage: OutOfMemoryError, cause: BaseException | None) -> None:
    """One that leaves a hook or a Python layer comes here again, for the pass around that."""
    message = str(shortage).removesuffix(_CURE)
    taken = sum(each.count_on_device for each in memory.on_devices())
    if taken and not shortage.is_relieved:
        message += f" {4 * taken / 2**20:.0f} MB were in use."
    for error in filter(None, (shortage, cause)):  # or a retry in `except` would find no room
        traceback.clear_frames(error.__traceback__)
    if (give_up := suspect(None)) and (needed := give_up()) and _NEEDS not in message:
        message += f"{_NEEDS} {needed / 2**20:.0f} MB."
    memory.give_way()
    tape.erase_all()
    for device in choice.opened():
        device.cache.pop(scratch, None)
    shortage.args, shortage.is_relieved = (message + _CURE,), True
