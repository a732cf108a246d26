"""One open device: its in-order queue, and the facts that kernels are shaped by."""

from __future__ import annotations

import collections
import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from minicaffe.device import drivers, faults
from minicaffe.errors import DeviceError, MinicaffeError, OutOfMemoryError, no_room_on_host

if TYPE_CHECKING:
    import pyopencl as cl

    from minicaffe.device.tape import Recording


_ALIGNMENT = 32  # floats; a runtime uses a host array in place only at 128-byte addresses
# A GPU's driver may start nothing before a flush, and Windows times all up to one as a whole.
_LAUNCHES_PER_FLUSH = 8


def aligned_zeros(count: int) -> np.ndarray:
    try:
        values = np.zeros(count + _ALIGNMENT, np.float32)
    except MemoryError as error:
        raise no_room_on_host(count) from error
    start = -(values.ctypes.data // 4) % _ALIGNMENT
    return values[start : start + count]


def _switch(name: str, default: str, *allowed: str) -> str:
    value = os.environ.get(name, "").strip().lower() or default
    if value not in allowed:
        raise DeviceError(f'{name} is "{value}", but must be {" or ".join(allowed)}')
    return value


class Device:
    def __init__(self, handle: cl.Device) -> None:
        self.cl = drivers.opencl()
        self.handle = handle
        self.name = drivers.describe(handle)
        self.compute_units: int = handle.max_compute_units
        self.is_cpu = is_cpu = drivers.is_cpu(handle)
        family = _switch("MINICAFFE_KERNELS", "cpu" if is_cpu else "gpu", "cpu", "gpu")
        self.cpu_kernels = family == "cpu"  # long vector loops in few work-items
        may_share = _switch("MINICAFFE_SHARED_MEMORY", "1", "0", "1") == "1" and is_cpu
        self.has_avx512 = handle.native_vector_width_float >= 16
        width = _switch("MINICAFFE_VECTOR_WIDTH", "16" if self.has_avx512 else "8", "8", "16")
        self.is_pocl = "PoCL" in handle.platform.version
        self.lanes = int(width) if self.cpu_kernels else 1

        try:
            with drivers.signals_shielded():
                self.context = self.cl.Context([handle])
                self.queue = self.cl.CommandQueue(self.context)
                self.upload_queue = self.cl.CommandQueue(self.context)
        except self.cl.Error as error:
            raise self.refusal("be opened", error) from error
        self._unflushed = 0  # launches
        self.busy = False  # whether the queue may hold unfinished work
        self.counts: collections.Counter[str] = collections.Counter()  # of what costs time
        self.cache: dict[Any, Any] = {}  # programs, constants and the arena
        self.events: list[cl.Event] | None = None  # collected while `timed`
        self.recording: Recording | None = None
        self._uploads: collections.deque[cl.Event] = collections.deque()
        self.fault_record = self.allocate(faults.RECORD_SIZE + faults.PASSENGERS)
        self.fill(self.fault_record)
        self.checks_queued = self.checks_passed = 0  # of launches that may record a fault
        self.shares_memory = may_share and self._works_in_host_arrays()

    def _works_in_host_arrays(self) -> bool:
        """OpenCL lets a driver keep a copy of an array. If it keeps none, no transfer is needed."""
        values = aligned_zeros(1)
        self.cl.enqueue_fill_buffer(
            self.queue, self.allocate(1, values), np.float32(1), 0, 4
        ).wait()
        return bool(values[0])

    def allocate(self, count: int, host: np.ndarray | None = None) -> cl.Buffer:
        """Make a buffer of `count` floats, which lives in `host` if that is given."""
        flags = self.cl.mem_flags
        if 4 * count > self.handle.max_mem_alloc_size:
            raise self.out_of_memory(f"{4 * count / 2**20:.1f} MB were needed in one piece")
        try:
            if host is not None:
                return self.cl.Buffer(self.context, flags.USE_HOST_PTR, hostbuf=host[:count])
            # Without this flag a CPU runtime allocates on first use, and aborts if it cannot.
            eager = flags.ALLOC_HOST_PTR if self.is_cpu else 0
            return self.cl.Buffer(self.context, flags.READ_WRITE | eager, 4 * count)
        except self.cl.Error as error:
            raise self.out_of_memory(f"{4 * count / 2**20:.1f} MB more were needed") from error

    def out_of_memory(self, cause: str) -> OutOfMemoryError:
        return OutOfMemoryError(
            f"{self.name} has run out of memory ({cause}). It has "
            f"{self.handle.global_mem_size / 2**20:.0f} MB, and at most "
            f"{self.handle.max_mem_alloc_size / 2**20:.0f} MB in one piece."
        )

    def refusal(self, action: str, error: Exception) -> MinicaffeError:
        if code := drivers.shortage_in(error):
            return self.out_of_memory(code)
        return DeviceError(f"{self.name} cannot {action}: {error}")

    def fill(self, buffer: cl.Buffer) -> None:
        """Zero a buffer."""
        self.cl.enqueue_fill_buffer(self.queue, buffer, np.float32(0), 0, buffer.size)
        self.busy = True

    def copy(
        self,
        target: cl.Buffer,
        offset: int,
        source: cl.Buffer,
        count: int,
        after: list[cl.Event] | None = None,
    ) -> cl.Event:
        self.busy = True
        return self.cl.enqueue_copy(
            self.queue, target, source, byte_count=4 * count, dst_offset=4 * offset, wait_for=after
        )

    def upload(
        self,
        buffer: cl.Buffer,
        values: np.ndarray,
        offset: int = 0,
        queue: cl.CommandQueue | None = None,
        after: list[cl.Event] | None = None,
    ) -> cl.Event:
        """Start a copy to the device. `values` must not change until the queue has passed it."""
        # An event keeps its array alive, and dropping an unfinished one would wait for it.
        while self._uploads and self._uploads[0].command_execution_status <= 0:
            self._uploads.popleft()
        options = {"dst_offset": 4 * offset, "wait_for": after, "is_blocking": False}
        event = self.cl.enqueue_copy(queue or self.queue, buffer, values, **options)
        self._uploads.append(event)
        self.busy = True
        self.count_transfer("upload", values)
        return event

    def download(self, buffer: cl.Buffer, values: np.ndarray) -> None:
        """Copy to the host, which waits for all queued work."""
        self.cl.enqueue_copy(self.queue, values, buffer)
        self.count_transfer("download", values)
        self.counts["waits"] += 1
        self.busy, self._unflushed = False, 0

    def start_download(self, buffer: cl.Buffer, values: np.ndarray, offset: int = 0) -> cl.Event:
        options = {"src_offset": 4 * offset, "is_blocking": False}
        event = self.cl.enqueue_copy(self.queue, values, buffer, **options)
        self.queue.flush()
        self.busy, self._unflushed = True, 0
        self.count_transfer("download", values)
        return event

    def count_transfer(self, way: str, values: np.ndarray) -> None:
        self.counts[f"{way}s"] += 1
        self.counts[f"{way}ed_bytes"] += values.nbytes

    def launch_bound(self, launches: Sequence[tuple[Any, ...]]) -> None:
        """Queue kernels whose arguments are set. Each comes with its sizes and its group's."""
        enqueue, queue = self.cl.enqueue_nd_range_kernel, self.queue
        step = max(len(launches), 1) if self.is_cpu else _LAUNCHES_PER_FLUSH
        self.busy = True
        for first in range(0, len(launches), step):
            some = launches[first : first + step]
            try:
                for kernel, sizes, group in some:
                    enqueue(queue, kernel, sizes, group)
            except self.cl.Error as error:
                raise self.refusal(f"run kernel {kernel.function_name}", error) from error
            self._unflushed += len(some)
            if self._unflushed >= step:
                self.flush()
        self.counts["launches"] += len(launches)
        self.counts["replayed"] += len(launches)

    def note_launch(self) -> None:
        self.busy = True
        self.counts["launches"] += 1
        self._unflushed += 1
        if self._unflushed >= _LAUNCHES_PER_FLUSH:
            self.flush()

    def flush(self) -> None:
        """Have a GPU start on what is queued. CPU runtimes need no asking."""
        if self._unflushed and not self.is_cpu:
            self.queue.flush()
            self.counts["flushes"] += 1
        self._unflushed = 0

    @contextlib.contextmanager
    def recording_into(self, recording: Recording | None) -> Iterator[None]:
        outer, self.recording = self.recording, recording
        try:
            yield
        finally:
            self.recording = outer

    def spoil_recording(self) -> None:
        if self.recording:
            self.recording.is_spoilt = True

    def finish(self) -> None:
        """Wait until the queue is empty."""
        if self.busy:
            self.queue.finish()
            self.busy, self._unflushed = False, 0
            self.counts["waits"] += 1

    def outwait(self) -> None:
        """Wait for what is queued so far, and note nothing.

        This is for finalisers, which run in any thread and between any two launches.
        """
        if self.busy:
            self.queue.finish()

    def raise_fault(self) -> None:
        """Raise the error that a kernel recorded, if one did, and clear the record."""
        if self.checks_passed == self.checks_queued:
            return
        record = np.empty(faults.RECORD_SIZE, np.int32)
        self.download(self.fault_record, record)
        self.checks_passed = self.checks_queued
        if record[0]:
            self.fill(self.fault_record)
            raise faults.error_for(record)

    @contextlib.contextmanager
    def timed(self) -> Iterator[list[cl.Event]]:
        """Collect an event with profiling times for each kernel that is launched meanwhile."""
        self.finish()
        ordinary = self.queue
        profiling = self.cl.command_queue_properties.PROFILING_ENABLE
        self.queue = self.cl.CommandQueue(self.context, properties=profiling)
        self.events = []
        try:
            yield self.events
        finally:
            self.finish()
            self.queue, self.events = ordinary, None

    def abandon(self) -> None:
        """Never wait again: in a forked child the driver's threads are gone."""
        self.busy, self._unflushed, self.checks_passed = False, 0, self.checks_queued
