"""Floats on the device with a lazy mirror on the host, and the arrays that scripts hold of it."""

from __future__ import annotations

import enum
import weakref
from typing import TYPE_CHECKING, Any

import numpy as np

from minicaffe.device.choice import current
from minicaffe.errors import no_room_on_host

if TYPE_CHECKING:
    import pyopencl as cl

    from minicaffe.device.runtime import Device

SLACK = 32  # CPU kernels may read, but never write, this many floats past the end of a memory
_ALIGNMENT = 32  # floats; a runtime uses a host array in place only at 128-byte addresses


class _Newer(enum.Enum):
    NEITHER = enum.auto()
    HOST = enum.auto()
    DEVICE = enum.auto()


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

    def __init__(self, count: int = 0) -> None:
        self.count = count
        self.version = 0  # rises with every write, which is how caches know to refresh
        self.cache: dict[object, object] = {}  # values derived from these, by `derived.packed`
        self._host: np.ndarray | None = None
        self._buffer: Any = None
        self._device: Device | None = None
        self._newer = _Newer.NEITHER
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
        self._host = self._lease = None
        self._newer = _Newer.NEITHER
        self.version += 1

    def buffer(self, device: Device, write: bool) -> cl.Buffer:
        """Return the device's side, up to date, for a kernel."""
        if self._device is not device:
            self._move_to(device)
        if not self.count:  # OpenCL 1.2 refuses a transfer of no bytes
            self._newer = _Newer.NEITHER
            return self._buffer
        if self._newer is _Newer.HOST:
            assert self._host is not None
            device.upload(self._buffer, self._host[: self.count])
            self._newer = _Newer.NEITHER
        if write:
            self._newer = _Newer.DEVICE
            self.version += 1
        return self._buffer

    def host(self, write: bool) -> np.ndarray:
        """Return the host's side, up to date, as a flat array. It may wait for the device."""
        if self._host is None:
            self._host = _aligned_zeros(self.count + SLACK)
        values = self._host[: self.count]
        if self._device is not None:
            if self._newer is _Newer.DEVICE:
                current()  # refuses a forked child, which would wait for ever
                self._device.download(self._buffer, values)
                self._newer = _Newer.NEITHER
            elif write and self._newer is _Newer.NEITHER:
                self._device.finish()  # queued work may still be reading the array
        if write:
            self._newer = _Newer.HOST
            self.version += 1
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

    def _move_to(self, device: Device) -> None:
        if self._device is not None:
            self.host(write=True)
            self._leave_device()
        size = max(self.count, 1) + (SLACK if device.cpu_kernels else 0)
        if device.shares_memory:
            if self._host is None:
                self._host = _aligned_zeros(self.count + SLACK)
            self._buffer = device.allocate(size, self._host)
            self._newer = _Newer.NEITHER
        else:
            self._buffer = device.allocate(size)
            device.fill(self._buffer)
        self._device = device

    def _leave_device(self) -> None:
        if self._device is not None and self._device.shares_memory:
            self._device.finish()  # queued kernels point into the host array
        self._buffer = self._device = None
        self.cache.clear()


def _aligned_zeros(count: int) -> np.ndarray:
    try:
        values = np.zeros(count + _ALIGNMENT, np.float32)
    except MemoryError as error:
        raise no_room_on_host(count) from error
    start = -(values.ctypes.data // 4) % _ALIGNMENT
    return values[start : start + count]
