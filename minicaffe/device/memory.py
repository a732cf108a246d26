"""Floats on the device with a lazy mirror on the host, and the arrays that scripts hold of it."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from minicaffe.device.choice import current
from minicaffe.device.runtime import aligned_zeros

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


def renew_leases() -> None:
    """Bring each array that a script still holds up to date, and expect writes through it."""
    for lease in list(_leases):
        if (memory := lease.memory()) is not None:
            memory.host(write=True)


class Memory:
    """`count` floats, zero until written. Neither side is allocated before it is used."""

    # Rises when a memory that a tape uses gets another buffer, or one that a cached value stands
    # for is written. While it stands still, no tape need look at either.
    changes: ClassVar[int] = 0
    is_taped = is_assumed = False

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.version = 0  # rises with every write, which is how caches know to refresh
        self.cache: dict[object, object] = {}  # values derived from these, by `derived.packed`
        self.on_device: Any = None  # the buffer, however old its values; kernels call `buffer`
        self.is_behind = False  # whether the buffer may lack the latest values
        self._host: np.ndarray | None = None
        self._host_is_behind = False
        self._device: Device | None = None
        self._debt: Callable[[Memory], None] | None = None
        self._must_upload = False
        self._lease: weakref.ref[_Lease] | None = None

    def __del__(self) -> None:
        self._leave_device()

    def reserve(self, count: int) -> None:
        """Make room for `count` floats. Growing gives new, zeroed memory."""
        if count > self.count:
            self.count = count
            self.clear()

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

    def buffer(self, device: Device, write: bool) -> cl.Buffer:
        """Return the device's side, up to date, for a kernel."""
        if self._debt:
            self._settle()
        if self._device is not device:
            self._move_to(device)
        # OpenCL 1.2 refuses a transfer of no bytes.
        if self._must_upload and self.count and not device.shares_memory:
            assert self._host is not None
            device.upload(self.on_device, self._host[: self.count])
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
                if self._device.shares_memory or not self.count:
                    self._device.finish()
                else:
                    self._device.download(self.on_device, values)
                self._host_is_behind = False
            elif write and not self._must_upload:
                self._device.finish()  # queued work may still be reading the array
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
        size = max(self.count, 1) + (SLACK if device.cpu_kernels else 0)
        if device.shares_memory:
            if self._host is None:
                self._host = aligned_zeros(self.count + SLACK)
            self.on_device = device.allocate(size, self._host)
            self._must_upload = False
        else:
            self.on_device = device.allocate(size)
            device.fill(self.on_device)
        self._device = device

    def _leave_device(self) -> None:
        if self._device is not None and self._device.shares_memory:
            self._device.finish()  # queued kernels point into the host array
        self.on_device = self._device = None
        Memory.changes += self.is_taped
        self.cache.clear()


def note_writes(memories: Iterable[Memory]) -> None:
    """Say that kernels write to these buffers, which are up to date."""
    for memory in memories:
        memory._host_is_behind = True
        memory.version += 1
        if memory.is_assumed:
            Memory.changes += 1
