"""A blob: one shape over two memories, the values and their gradients."""

from __future__ import annotations

import itertools
import math
import operator
import weakref
from collections.abc import Iterable
from typing import Any, ClassVar, SupportsIndex

import numpy as np

from minicaffe.device import Memory, View
from minicaffe.device.calls import turn
from minicaffe.errors import ShapeError, UsageError, shape_text

MAX_AXES = 32
MAX_COUNT = 2**31 - 2**20  # kernels index with 32 bits, and round their ranges up

_sharers: weakref.WeakKeyDictionary[Memory, weakref.WeakSet[Blob]] = weakref.WeakKeyDictionary()


class Blob:
    """An N-dimensional float32 array that lives on the device, with its gradient.

    Scripts use `data` and `diff`, which are NumPy arrays. Layers pass `values` and `grads`, which
    are views of device memory, to ops and kernels.
    """

    is_watched = False  # by a Watch

    def __init__(self, *shape: SupportsIndex | Iterable[SupportsIndex]) -> None:
        self.values = View(Memory(), (0,))
        self.grads = View(Memory(), (0,))
        self.dropped: str | None = None  # why the values cannot be read, if they cannot
        if shape:
            self.reshape(*shape)

    @classmethod
    def over(cls, values: View) -> Blob:
        """Make a stand-in for a blob whose values a plan has put elsewhere. It has no gradient."""
        blob = cls.__new__(cls)
        blob.values, blob.dropped = values, None
        return blob

    def __repr__(self) -> str:
        return f"<Blob {shape_text(self.shape)}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def count(self) -> int:
        return self.values.count

    @property
    def data(self) -> np.ndarray:
        """The values. The array stays live, both ways, for as long as it is held."""
        if self.dropped:
            raise UsageError(self.dropped)
        return self._lease(self.values)

    @data.setter
    def data(self, array: np.ndarray) -> None:
        self._refuse_assignment("data", array)

    @property
    def diff(self) -> np.ndarray:
        """The gradient, live like `data`."""
        return self._lease(self.grads)

    @diff.setter
    def diff(self, array: np.ndarray) -> None:
        self._refuse_assignment("diff", array)

    def _lease(self, view: View) -> np.ndarray:
        with turn():
            return view.memory.lease()[: view.count].reshape(view.shape)

    def _refuse_assignment(self, name: str, array: np.ndarray) -> None:
        """Let `blob.data += 1` through: it assigns the very array that it has just changed."""
        own = getattr(self, name).__array_interface__
        if getattr(array, "__array_interface__", None) != own:
            raise AttributeError(f"cannot replace a blob's array; write blob.{name}[...] = values")

    def reshape(self, *shape: Any) -> None:
        """Set the shape, given as numbers or as one sequence.

        Up to the largest size so far the flat contents stay; beyond it the blob is zeroed.
        """
        if len(shape) == 1 and (type(shape[0]) is tuple or np.iterable(shape[0])):
            shape = tuple(shape[0])
        try:
            shape = tuple(map(operator.index, shape))
        except TypeError:
            raise ShapeError(f"a blob's sizes must be integers, but are {shape}") from None
        if shape == self.shape:
            return
        if len(shape) > MAX_AXES:
            raise ShapeError(f"a blob may have {MAX_AXES} axes, but this one has {len(shape)}")
        if shape and min(shape) < 0:
            raise ShapeError(f"a blob cannot have the negative size in {shape_text(shape)}")
        if math.prod(filter(None, shape)) > MAX_COUNT:
            raise ShapeError(f"a blob may hold {MAX_COUNT} values; {shape_text(shape)} is more")
        Watch.changes += self.is_watched
        self.values = View(self.values.memory, shape)
        self.grads = View(self.grads.memory, shape)
        count = self.values.count
        for memory in (self.values.memory, self.grads.memory):
            if count > memory.count_on_device:
                with turn():
                    memory.reserve(count)
            elif count < memory.count_on_device and memory.may_spare_device:
                memory.spare_device(self._largest_on(memory))
            if memory.may_truncate:
                with turn():
                    memory.truncate(self._largest_on(memory))

    def _largest_on(self, memory: Memory) -> int:
        return max([blob.count for blob in (self, *_sharers.get(memory, ()))])

    def share_data(self, other: Blob) -> None:
        """Use the memory of another blob's values from now on."""
        Watch.changes += self.is_watched and other.values.memory is not self.values.memory
        self.values = self._moved(self.values, other.values.memory, other)

    def share_diff(self, other: Blob) -> None:
        """Use the memory of another blob's gradient from now on."""
        self.grads = self._moved(self.grads, other.grads.memory, other)

    def _moved(self, view: View, memory: Memory, owner: Blob) -> View:
        memory.reserve(self.count)
        if memory is view.memory:  # a new view would cost a new plan
            return view
        _sharers.setdefault(memory, weakref.WeakSet()).update((self, owner))
        return View(memory, self.shape)

    def axis(self, index: int) -> int:
        """Return an axis counted from the front; a negative one counts from the end."""
        if not -len(self.shape) <= index < len(self.shape):
            raise ShapeError(f"a blob of shape {shape_text(self.shape)} has no axis {index}")
        return index % len(self.shape)

    def around(self, start: int, stop: int | None = None) -> tuple[int, int, int]:
        """Return the counts before, within and after axis `start`, or the axes up to `stop`."""
        stop = start + 1 if stop is None else stop
        shape = self.shape
        return math.prod(shape[:start]), math.prod(shape[start:stop]), math.prod(shape[stop:])

    def _size(self, axis: int) -> int:
        return self.shape[axis] if axis < len(self.shape) else 1

    @property
    def num(self) -> int:
        return self._size(0)

    @property
    def channels(self) -> int:
        return self._size(1)

    @property
    def height(self) -> int:
        return self._size(2)

    @property
    def width(self) -> int:
        return self._size(3)


class BlobVec(list[Blob]):
    """A layer's parameters."""

    def __setitem__(self, index: Any, blob: Any) -> None:
        Watch.changes += 1
        super().__setitem__(index, blob)

    def extend(self, blobs: Iterable[Blob]) -> None:
        Watch.changes += 1
        super().extend(blobs)

    def add_blob(self, *shape: int) -> None:
        blob = Blob()
        blob.reshape(*shape)
        self.append(blob)


class Watch:
    """Says whether any blob in some lists has had a new shape or memory since it last said."""

    changes: ClassVar[int] = 0  # of all watched blobs, so that most looks cost nothing

    def __init__(self, lists: Iterable[Iterable[Blob]]) -> None:
        self._lists = list(lists)
        self._views: list[View] | None = None
        self._changes = -1

    def has_changed(self) -> bool:
        if self._changes == Watch.changes:
            return False
        blobs = list(itertools.chain.from_iterable(self._lists))
        for blob in blobs:
            blob.is_watched = True
        before, self._views = self._views, [blob.values for blob in blobs]
        self._changes = Watch.changes
        return self._views != before
