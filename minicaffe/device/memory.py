"""Floats on the device with a lazy mirror on the host, and the arrays that scripts hold of it."""

from __future__ import annotations

import gc
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, cast

import numpy as np

from minicaffe.device.choice import current
from minicaffe.device.runtime import aligned_zeros
from minicaffe.device.stage import Stage

if TYPE_CHECKING:
    import pyopencl as cl

    from minicaffe.device.runtime import Device

SLACK = 32  # CPU kernels may read, but never write, this many floats past the end of a memory


class _Lease:
    """The base of every array that a script gets. It lives as long as any slice of one does."""

    def __init__(self, memory: Memory, values: np.ndarray) -> None:
        self.memory = weakref.ref(memory)
        self.values = values
        self.__array_interface__ = values.__array_interface__


_leases: weakref.WeakSet[_Lease] = weakref.WeakSet()
_on_devices: weakref.WeakSet[Memory] = weakref.WeakSet()


def renew_leases() -> None:
    """Bring each array that a script still holds up to date, and expect writes through it."""
    for lease in list(_leases):
        if (memory := lease.memory()) is not None:
            memory.host(write=True)


class Memory:
    """`count` floats, zero until written. Neither side is allocated before it is used.

    It grows with `reserve`, and as a rule keeps its room, so that changing sizes cost nothing.
    There are two exceptions:

    - Before its first use, `spare_device` leaves the floats that are not needed on the host alone.
      No value is lost, and `reserve` brings them back.
    - After a shortage, `truncate` gives them up on both sides.
    """

    # Rises when a memory that a tape uses gets another buffer, or one that a cached value stands
    # for is written. While it stands still, no tape need look at either.
    changes: ClassVar[int] = 0
    is_taped = is_assumed = False
    arrivals: ClassVar[int] = 0  # on a device, of all memories
    shortages: ClassVar[int] = 0
    _must_collect: ClassVar[bool] = False

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.count_on_device = count  # how many of them the device's side holds, or will
        self.version = 0  # rises with every write, which is how caches know to refresh
        self.cache: dict[object, object] = {}  # values derived from these, by `derived.packed`
        self.on_device: Any = None  # the buffer, however old its values; kernels call `buffer`
        self.is_behind = False  # whether the buffer may lack the latest values
        self._host: np.ndarray | None = None
        self._host_is_behind = False
        self._device: Device | None = None
        self._debt: Callable[[Memory], None] | None = None
        self._must_upload = False
        self._upload: cl.Event | None = None  # the last one, if no download has followed
        self._is_early = False  # whether the host wrote again while the device was at work
        self._arrival = 0
        self._shortages = Memory.shortages  # as they stood when it last got its size
        self._has_regrown = False  # after `spare_device`, so its sizes come and go
        self._lease: weakref.ref[_Lease] | None = None

    def __del__(self) -> None:
        self._leave_device()

    def reserve(self, count: int) -> None:
        """Make room for `count` floats. Growing gives new, zeroed memory."""
        if count > self.count:
            self.count, self._shortages = count, Memory.shortages
            self.clear()
        elif count > self.count_on_device:
            self._return_to_host()
            self._has_regrown = True
        self.count_on_device = max(self.count_on_device, count)

    @property
    def may_spare_device(self) -> bool:
        return self._device is None and not (self._debt or self._has_regrown)

    def spare_device(self, count: int) -> None:
        """Have the device make room for only the first `count` floats, once it needs any."""
        self.count_on_device = min(self.count_on_device, count)

    @property
    def may_truncate(self) -> bool:
        return self._shortages != Memory.shortages

    def truncate(self, count: int) -> None:
        """Keep only the first `count` floats."""
        if count >= self.count:
            return
        self.count, self._shortages, self._debt = count, Memory.shortages, None
        self.count_on_device = min(self.count_on_device, count)
        self._return_to_host()
        if self._host is not None and not (self._lease and self._lease()):
            values, self._host = self._host[:count], aligned_zeros(count + SLACK)
            self._host[:count] = values

    def _return_to_host(self) -> None:
        debt, self._debt = self._debt, None  # nobody is looking
        try:
            if self._host_is_behind:
                self.host(write=False)
        finally:
            self._debt = debt
        self.roll_back(since=0)

    def roll_back(self, since: int) -> None:
        """Leave the device with only the host's values, if it came after so many `arrivals`."""
        if self._device is not None and self._arrival > since:
            self._leave_device()
            self.version += self._host_is_behind
            self._host_is_behind, self._must_upload = False, self._host is not None
            self.is_behind = self._must_upload or bool(self._debt)
            Memory.changes += 1

    def clear(self) -> None:
        """Free both sides. Arrays that a script holds keep the old values."""
        if self._lease and (lease := self._lease()):
            _leases.discard(lease)
        self._leave_device()
        self._host = self._lease = self._debt = None
        self.is_behind = self._must_upload = self._host_is_behind = False
        self.version += 1
        Memory.changes += self.is_assumed

    def owe(self, pay: Callable[[Memory], None] | None) -> None:
        """Call `pay(self)` before the next use of either side. It replaces any earlier debt.

        So values that lie elsewhere are only brought here if somebody looks.
        """
        self._debt, self.is_behind = pay, True

    def receive(self, values: np.ndarray | float) -> None:
        """Take the device's values, which have reached the host by another way."""
        if self._host_is_behind and not self._debt:
            self._host_is_behind = False
            self.host(write=False)[:] = values

    def upload(self, values: np.ndarray, offset: int, ahead: bool) -> cl.Event:
        """Start a copy into the buffer. With `ahead` it crosses while earlier work still runs."""
        assert self._device is not None
        if ahead and not self._device.shares_memory:
            stage = cast(Stage, self.cache.setdefault(Stage, Stage()))
            return stage.pass_on(self._device, values, self.on_device, offset)
        return self._device.upload(self.on_device, values, offset)

    def buffer(self, device: Device, write: bool) -> cl.Buffer:
        """Return the device's side, up to date, for a kernel."""
        if self._debt:
            self._settle()
        if self._device is not device:
            self._move_to(device)
        # OpenCL 1.2 refuses a transfer of no bytes.
        if self._must_upload and self.count_on_device and not device.shares_memory:
            assert self._host is not None
            values = self._host[: self.count_on_device]
            self._upload = self.upload(values, 0, ahead=self._is_early and device.busy)
        self.is_behind = self._must_upload = False
        if write:
            note_writes([self])
        return self.on_device

    def host(self, write: bool) -> np.ndarray:
        """Return the host's side, up to date, as a flat array. It may wait for the device."""
        if self._debt:
            self._settle()
        if self._host is None:
            self._host = aligned_zeros(self.count + SLACK)
        values = self._host[: self.count]
        if self._device is not None:
            self._device.spoil_recording()
            if self._host_is_behind:
                current()  # refuses a forked child, which would wait for ever
                if self._device.shares_memory or not self.count_on_device:
                    self._device.finish()
                else:
                    self._device.download(self.on_device, values[: self.count_on_device])
                self._host_is_behind, self._upload, self._is_early = False, None, False
            elif write and self._device.shares_memory and not self._must_upload:
                self._device.finish()  # queued work may still be reading the array
            elif write and self._upload and not self._must_upload and self._device.busy:
                self._upload.wait()
                self._is_early = True
        if write:
            self.is_behind = self._must_upload = True
            self.version += 1
            Memory.changes += self.is_assumed
        return values

    def lease(self) -> np.ndarray:
        """Return a flat array for a script. It stays live in both directions while it is held."""
        values = self.host(write=True)
        lease = self._lease and self._lease()
        if lease is None:
            lease = _Lease(self, values)
            self._lease = weakref.ref(lease)
            _leases.add(lease)
        return np.asarray(lease)

    def _settle(self) -> None:
        while pay := self._debt:  # paying one may run a pass that leaves another
            self._debt = None
            try:
                with current().recording_into(None):  # no part of the work that stumbled on it
                    pay(self)
            except BaseException:
                self.owe(pay)
                raise

    def _move_to(self, device: Device) -> None:
        device.spoil_recording()  # new memory is zero, and in a replay would not be
        if self._device is not None:
            self.host(write=True)
            self._leave_device()
        if Memory._must_collect:
            Memory._must_collect = False
            gc.collect()
        size = max(self.count_on_device, 1) + (SLACK if device.cpu_kernels else 0)
        if device.shares_memory:
            if self._host is None:
                self._host = aligned_zeros(self.count + SLACK)
            buffer = device.allocate(size, self._host)
        else:
            device.fill(buffer := device.allocate(size))
        Memory.arrivals += 1
        self.on_device, self._device, self._arrival = buffer, device, Memory.arrivals
        _on_devices.add(self)

    def _leave_device(self) -> None:
        if self._device is not None and self._device.shares_memory:
            self._device.outwait()  # queued kernels point into the host array
        self.on_device = self._device = self._upload = None
        Memory.changes += self.is_taped
        self.cache.clear()


def on_devices() -> list[Memory]:
    return [memory for memory in _on_devices if memory.on_device is not None]


def expect_garbage() -> None:
    """Have memories that only refer to each other freed before the next one takes room."""
    Memory._must_collect = True


def give_way() -> None:
    """After a shortage, free each buffer that the host has a copy of, and allow `truncate`."""
    Memory.shortages += 1
    expect_garbage()  # as the net that did not fit soon may be
    for memory in on_devices():
        memory.cache.clear()
        if not (memory._host_is_behind or memory._debt):
            memory.roll_back(since=0)


def note_writes(memories: Iterable[Memory]) -> None:
    """Say that kernels write to these buffers, which are up to date."""
    for memory in memories:
        memory._host_is_behind = True
        memory.version += 1
        if memory.is_assumed:
            Memory.changes += 1


def expect_overwrites(memories: Iterable[Memory]) -> None:
    """Say that kernels are about to replace all of their values, so that none need be uploaded."""
    for memory in memories:
        memory._must_upload = False
