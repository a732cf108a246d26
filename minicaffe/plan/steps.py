"""What the passes take and return."""

from __future__ import annotations

import enum
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from minicaffe.device import Memory, View
from minicaffe.device.view import Shape, dense_strides, is_dense, pixel_pitch, pixel_strides
from minicaffe.plan.traits import Layout, Part, Role


class Fate(enum.Enum):
    HIDDEN = enum.auto()  # nobody can look: it may be skipped, or share memory
    VISIBLE = enum.auto()  # a script may look: it lasts until the next pass, in any layout
    WANTED = enum.auto()  # somebody will look: it must end up at home


class Value(NamedTuple):
    """What one layer leaves in one blob. An in-place layer makes a new value with the same home."""

    shape: Shape
    home: int  # the number of the blob's own memory
    fate: Fate = Fate.HIDDEN
    saved: int | None = None  # the memory in which a backward pass will look for it


class Use(NamedTuple):
    """A value by its number, under the shape that a Reshape may have given it."""

    value: int
    shape: Shape


class Place(NamedTuple):
    """A view of a numbered memory. The homes come first, and then those of the plan."""

    memory: int
    shape: Shape
    strides: Shape
    offset: int = 0
    # What it was made from, if anything: by this cut, or else by a reshape.
    whole: Place | None = None
    cut: Part | None = None

    @classmethod
    def dense(cls, memory: int, shape: Shape) -> Place:
        return cls(memory, shape, dense_strides(shape))

    @classmethod
    def pixels(cls, memory: int, shape: Shape) -> Place:
        return cls(memory, shape, pixel_strides(shape, shape[1]))

    @property
    def extent(self) -> int:
        """How many floats its memory needs."""
        last = sum(map(operator.mul, self.shape, self.strides)) - sum(self.strides)
        return self.offset + last + 1 if math.prod(self.shape) else 0

    def view_of(self, memory: Memory) -> View:
        return View(memory, self.shape, self.strides, self.offset)

    def suits(self, layout: Layout) -> bool:
        is_plain = not self.offset and is_dense(self.shape, self.strides)
        if layout is Layout.DENSE or layout is Layout.ANY:
            return is_plain or layout is Layout.ANY
        is_pixels = pixel_pitch(self.shape, self.strides) is not None
        return is_pixels or (is_plain and layout is Layout.INTO_PIXELS)

    def reshaped(self, shape: Shape) -> Place | None:
        if shape == self.shape:
            return self
        return self.flattened(shape) if is_dense(self.shape, self.strides) else None

    def flattened(self, shape: Shape) -> Place:
        """Give a dense place another shape."""
        return Place(self.memory, shape, dense_strides(shape), self.offset, self)

    def part(self, part: Part, shape: Shape) -> Place:
        strides = tuple([self.strides[axis] for axis in part.order]) if part.order else self.strides
        offset = self.offset + sum(map(operator.mul, part.starts, strides))
        return Place(self.memory, shape, strides, offset, self, part)

    def coincides(self, other: Place) -> bool:
        steps = zip(self.shape, self.strides, other.strides)
        starts_here = self.memory == other.memory and self.offset == other.offset
        is_alike = self.shape == other.shape and all(size == 1 or a == b for size, a, b in steps)
        return starts_here and is_alike


Operand = Any  # a Use, and once it is laid out a Place; None where there is nothing


class Step(NamedTuple):
    """Some layers, by number, that run as one. It has the role and the bottoms of the first."""

    layers: tuple[int, ...]
    role: Role
    layout: Layout
    bottoms: tuple[Operand, ...]
    tops: tuple[Operand, ...]
    parts: tuple[Part, ...] = ()
    is_prologue: bool = False
    takes_prologue: bool = False
    # These are the Epilogue's.
    residual: Operand = None
    scaled: Operand = None
    raw: Operand = None
    prologue: Step | None = None  # it makes the bottom, which is stored only if it has a top
    is_copy: bool = False  # of the bottom to the top, on behalf of the layer

    def reads(self) -> Iterator[Operand]:
        bottoms = self.prologue.bottoms if self.prologue else self.bottoms
        return filter(None, (*bottoms, self.residual))

    def writes(self) -> Iterator[Operand]:
        earlier = self.prologue.writes() if self.prologue else ()
        return filter(None, (*earlier, *self.tops, self.scaled, self.raw))

    def mapped(self, read: Callable[[Any], Any], write: Callable[[Any], Any]) -> Step:
        """Return this step with other operands. All reads are mapped before any write."""
        residual = self.residual and read(self.residual)
        if self.prologue:
            prologue, bottoms = self.prologue.mapped(read, write), ()
        else:
            prologue, bottoms = None, tuple([one and read(one) for one in self.bottoms])
        tops = tuple([one and write(one) for one in self.tops])
        scaled, raw = self.scaled and write(self.scaled), self.raw and write(self.raw)
        return self._replace(
            bottoms=bottoms, tops=tops, residual=residual, scaled=scaled, raw=raw, prologue=prologue
        )
