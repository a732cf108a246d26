"""A strided window on a Memory: what ops take as operands."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from minicaffe.device.choice import current
from minicaffe.device.memory import Memory
from minicaffe.device.stage import Stage

Shape = tuple[int, ...]


@functools.lru_cache(maxsize=4096)
def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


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
        dense = dense_strides(self.shape)
        if self.strides == dense or self.count == 0:
            return True
        return all(size == 1 or a == b for size, a, b in zip(self.shape, self.strides, dense))

    def reshape(self, *shape: int) -> View:
        """Give a dense view another shape. One size may be -1."""
        if -1 in shape:
            rest = self.count // max(-math.prod(shape), 1)
            shape = tuple(rest if size == -1 else size for size in shape)
        if math.prod(shape) != self.count or not self.is_dense:
            raise ValueError(f"cannot view {self.shape}, strides {self.strides}, as {shape}")
        return View(self.memory, shape, None, self.offset)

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
        device, offset = current(), self.reshape(-1).offset
        buffer = self.memory.buffer(device, write=True)
        if ahead and not device.shares_memory:
            stage = self.memory.cache.setdefault(Stage, Stage())
            cast(Stage, stage).pass_on(device, flat, buffer, offset)
        else:
            device.upload(buffer, flat, offset)

    def _on(self, flat: np.ndarray) -> np.ndarray:
        strides = [4 * stride for stride in self.strides]
        return np.lib.stride_tricks.as_strided(flat[self.offset :], self.shape, strides)
