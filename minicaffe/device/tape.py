"""Replays the launches of work that is the same each time, without the Python that chose them."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from minicaffe.device.choice import current
from minicaffe.device.memory import Memory, note_writes

if TYPE_CHECKING:
    from minicaffe.device.faults import Fault
    from minicaffe.device.runtime import Device

_VERSION = operator.attrgetter("version")
_BUFFER = operator.attrgetter("on_device")
_recorded: weakref.WeakSet[Tape] = weakref.WeakSet()


class Recording:
    """What launches and caches note while a tape records."""

    def __init__(self) -> None:
        self.launches: list[Callable[[], tuple[Any, ...]]] = []  # each binds a kernel of its own
        self.written: dict[Memory, bool] = {}  # every memory that a launch was given
        self.faults: list[Fault] = []  # kept alive, to explain what a replay finds
        self.unchanged: dict[Memory, int] = {}  # the versions that cached values stood for
        self.changing: list[Memory] = []  # the sources of values that had to be worked out
        self.is_spoilt = False  # whether something happened that a replay would not repeat


def note_hit(sources: Iterable[Memory]) -> None:
    """Say that a cached value was used: the tape holds only while its sources are not written."""
    if recording := current().recording:
        for memory in sources:
            recording.unchanged.setdefault(memory, memory.version)


def note_miss(sources: Iterable[Memory]) -> None:
    """Say that a value is being worked out: the tape is waste once its sources stay as they are."""
    if recording := current().recording:
        recording.changing += sources


class Tape:
    """Runs `work`, which launches the same kernels on the same views each time, or replays it.

    Its owner makes a new tape when the views change. The tape itself notices memory that has moved
    and cached values that are out of date.
    """

    def __init__(self, work: Callable[[], None]) -> None:
        self._work = work
        self._has_run = False
        self._replay: _Replay | None = None

    def __call__(self) -> None:
        device = current()
        if not self._has_run or device.events is not None:
            self._has_run = True  # work that runs once, as at a size that never returns, is cheaper
            self._work()
        elif self._replay and self._replay.holds(device):
            self._replay.run()
        else:
            self._record(device)

    def _record(self, device: Device) -> None:
        self._replay, recording = None, Recording()
        with device.recording_into(recording):
            self._work()
        if not recording.is_spoilt:
            self._replay = _Replay(device, recording)
            _recorded.add(self)


def erase_all() -> None:
    """Have every tape record again. Each keeps alive the buffers that it was recorded on."""
    for tape in _recorded:
        tape._replay = None


class _Replay:
    def __init__(self, device: Device, recording: Recording) -> None:
        self._device, self._recording = device, recording
        self._memories = list(recording.written)
        self._buffers = list(map(_BUFFER, self._memories))
        self._written = [memory for memory, written in recording.written.items() if written]
        self._versions = list(recording.unchanged.values())
        self._last_versions = list(map(_VERSION, recording.changing))
        self._launches: list[tuple[Any, ...]] = []
        self._changes = -1
        for memory in self._memories:
            memory.is_taped = True
        for memory in recording.unchanged:
            memory.is_assumed = True

    def holds(self, device: Device) -> bool:
        changing = list(map(_VERSION, self._recording.changing))
        before, self._last_versions = self._last_versions, changing
        if device is not self._device or any(map(operator.eq, before, changing)):
            return False
        if Memory.changes != self._changes and (
            list(map(_BUFFER, self._memories)) != self._buffers
            or list(map(_VERSION, self._recording.unchanged)) != self._versions
        ):
            return False
        self._changes = Memory.changes
        return True

    def run(self) -> None:
        device = self._device
        for memory in [each for each in self._memories if each.is_behind]:
            memory.buffer(device, write=False)
        note_writes(self._written)
        self._launches = self._launches or [bind() for bind in self._recording.launches]
        device.checks_queued += bool(self._recording.faults)
        device.launch_bound(self._launches)
