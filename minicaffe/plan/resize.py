"""Carries a plan over to other sizes, which costs far less than planning again.

An image pyramid may never show one size twice.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from minicaffe.device.view import Shape, dense_strides
from minicaffe.plan.steps import Place
from minicaffe.plan.traits import Part


class Cut(NamedTuple):
    """A part that a layer moves, with its shape and that of the whole."""

    part: Part
    shape: Shape
    whole: Shape


class Sizes(NamedTuple):
    shapes: Sequence[Shape]  # of all blobs
    cuts: Sequence[Cut]

    def pattern(self) -> Hashable:
        """Return all that the passes decide by: what is equal, what is 0 or 1, and what is cut."""
        equals = [_first_of_each(items) for items in (self.shapes, [cut.part for cut in self.cuts])]
        small = [
            [size if size < 2 else 2 for size in shape] for shape in dict.fromkeys(self.shapes)
        ]
        edges = [
            (*map(bool, cut.part.starts), *map(int.__eq__, cut.shape, cut.whole))
            for cut in self.cuts
            if cut.part.starts
        ]
        return *equals, *map(tuple, small), *edges


def resizer(old: Sizes, new: Sizes) -> Callable[[Place], Place]:
    """Return a function from the places of a plan for `old` to those for `new`, of one pattern."""
    shapes = dict(zip(old.shapes, new.shapes))
    parts = {before.part: after.part for before, after in zip(old.cuts, new.cuts)}
    done: dict[int, Place] = {}  # by the id of an old place, which its plan keeps alive

    def from_whole(place: Place) -> Place:
        shape = shapes[place.shape]
        if place.whole is None:
            is_dense = place.strides == dense_strides(place.shape)
            return (Place.dense if is_dense else Place.pixels)(place.memory, shape)
        if place.cut is None:
            return done[id(place.whole)].flattened(shape)
        return done[id(place.whole)].part(parts.get(place.cut, place.cut), shape)

    def resized(place: Place) -> Place:
        nested = [place]  # an unrolled sequence may nest its Concats too deeply for recursion
        while (whole := nested[-1].whole) and id(whole) not in done:
            nested.append(whole)
        for one in reversed(nested):
            done[id(one)] = from_whole(one)
        return done[id(place)]

    return resized


def _first_of_each(items: Sequence[Hashable]) -> tuple[int, ...]:
    first: dict[Hashable, int] = {}
    return tuple([first.setdefault(item, index) for index, item in enumerate(items)])
