"""A shape and strides over a Memory: what ops take as operands."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.device.choice import current
from minicaffe.device.memory import Memory

Shape = tuple[int, ...]


@functools.lru_cache(maxsize=4096)
def dense_strides(shape: Shape) -> Shape:
    return tuple(itertools.accumulate(shape[:0:-1], operator.mul, initial=1))[::-1] if shape else ()


def is_dense(shape: Shape, strides: Shape) -> bool:
    dense = dense_strides(shape)
    if strides == dense or 0 in shape:
        return True
    return all(size == 1 or a == b for size, a, b in zip(shape, strides, dense))


def pixel_strides(shape: Shape, pitch: int) -> Shape:
    """Lay N x C x H x W out *channels-last*: a pixel's channels together, `pitch` from the next."""
    return shape[2] * shape[3] * pitch, 1, shape[3] * pitch, pitch


@functools.lru_cache(maxsize=4096)
def pixel_pitch(shape: Shape, strides: Shape) -> int | None:
    """Return the pitch of a channels-last layout, or None if this is none."""
    if len(shape) != 4:
        return None
    images, channels, height, width = shape
    axis = 3 if width != 1 else 2 if height != 1 else 0
    pitch = channels if images * height * width == 1 else strides[axis]
    wanted = pixel_strides(shape, pitch)
    fits = strides == wanted or all(n == 1 or a == b for n, a, b in zip(shape, strides, wanted))
    return pitch if fits and pitch >= channels else None


class View:
    """Like a NumPy view, with strides and offset counted in floats. Making one moves no data."""

    __slots__ = ("count", "memory", "offset", "shape", "strides")

    def __init__(
        self, memory: Memory, shape: Shape, strides: Shape | None = None, offset: int = 0
    ) -> None:
        self.memory = memory
        self.shape = shape
        self.strides = dense_strides(shape) if strides is None else strides
        self.offset = offset
        self.count = math.prod(shape)

    @classmethod
    def zeros(cls, *shape: int) -> View:
        return cls(Memory(math.prod(shape)), shape)

    @classmethod
    def of(cls, values: ArrayLike) -> View:
        """Make a view of new memory that holds a copy of `values`."""
        view = cls.zeros(*np.shape(values))
        view.write(values)
        return view

    @property
    def is_dense(self) -> bool:
        # Every launch asks, so the usual case comes first.
        return self.strides is dense_strides(self.shape) or is_dense(self.shape, self.strides)

    @property
    def is_plain(self) -> bool:
        """Whether it is dense and starts where its memory does, which every kernel can take."""
        return not self.offset and self.is_dense

    @property
    def pitch(self) -> int | None:
        return pixel_pitch(self.shape, self.strides)

    def reshape(self, *shape: int) -> View:
        """Give a dense view another shape. One size may be -1."""
        if -1 in shape:
            rest = self.count // max(-math.prod(shape), 1)
            shape = tuple(rest if size == -1 else size for size in shape)
        if math.prod(shape) != self.count or not self.is_dense:
            raise ValueError(f"cannot view {self.shape}, strides {self.strides}, as {shape}")
        return View(self.memory, shape, None, self.offset)

    def split(self, axis: int, outer: int, inner: int) -> View:
        """Make two axes of one, whatever the strides."""
        shape = (*self.shape[:axis], outer, inner, *self.shape[axis + 1 :])
        strides = (*self.strides[:axis], inner * self.strides[axis], *self.strides[axis:])
        return View(self.memory, shape, strides, self.offset)

    def transpose(self, order: Sequence[int]) -> View:
        shape = tuple(self.shape[axis] for axis in order)
        return View(self.memory, shape, tuple(self.strides[axis] for axis in order), self.offset)

    @property
    def T(self) -> View:
        return View(self.memory, self.shape[::-1], self.strides[::-1], self.offset)

    def __getitem__(self, index: int | slice | tuple[int | slice | None, ...]) -> View:
        """Index as NumPy does, with integers, slices and None."""
        shape, strides, offset, axis = [], [], self.offset, 0
        for item in index if isinstance(index, tuple) else (index,):
            if item is None:
                shape.append(1)
                strides.append(0)
                continue
            taken = range(self.shape[axis])[item]
            if isinstance(taken, range):
                shape.append(len(taken))
                strides.append(taken.step * self.strides[axis])
                taken = taken.start
            offset += taken * self.strides[axis]
            axis += 1
        return View(
            self.memory, (*shape, *self.shape[axis:]), (*strides, *self.strides[axis:]), offset
        )

    def read(self) -> np.ndarray:
        """Wait for the values and return them, read-only and valid until the next write."""
        values = self._on(self.memory.host(write=False))
        values.flags.writeable = False
        return values

    def write(self, values: ArrayLike) -> None:
        """Set the values from the host. It needs no device, but waits for one that is in use."""
        self._on(self.memory.host(write=True))[...] = values

    def send(self, values: np.ndarray, ahead: bool = False) -> None:
        """Queue a copy into a dense view, without waiting. The caller gives `values` away.

        With `ahead` the values cross to the device at once, while earlier work still runs there.
        That costs a second buffer of their size.
        """
        flat = np.ascontiguousarray(values, np.float32).reshape(self.count)
        if not self.count:
            return
        device = current()
        self.memory.buffer(device, write=True)
        device.spoil_recording()
        self.memory.upload(flat, self.reshape(-1).offset, ahead)

    def _on(self, flat: np.ndarray) -> np.ndarray:
        strides = [4 * stride for stride in self.strides]
        return np.lib.stride_tricks.as_strided(flat[self.offset :], self.shape, strides)
