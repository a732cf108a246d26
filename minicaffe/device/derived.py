"""Scratch memory, and values that are worked out from others and kept while those stand."""

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar, cast

from minicaffe.device.choice import current
from minicaffe.device.memory import Memory
from minicaffe.device.view import Shape, View

T = TypeVar("T")


def workspace(name: str, *shape: int) -> View:
    """Return scratch with undefined contents. All layers share it, so none may keep it.

    Scratch that is in use at the same time needs different names.
    """
    cache = current().cache
    memory = cache.get(("workspace", name)) or cache.setdefault(("workspace", name), Memory())
    memory.reserve(math.prod(shape))
    return View(memory, shape)


class Derived(Generic[T]):
    """The result of `compute()`, redone whenever one of the sources has been written."""

    def __init__(self) -> None:
        self._stamp: list[tuple[Memory, int]] | None = None

    def get(self, sources: Sequence[Memory], compute: Callable[[], T]) -> T:
        stamp = [(memory, memory.version) for memory in sources]
        if stamp != self._stamp:
            self._value = compute()
            self._stamp = stamp
        return self._value


def packed(source: View, layout: Hashable, shape: Shape, pack: Callable[[View], None]) -> View:
    """Return `source` as `pack(target)` rearranges it.

    The copy is kept once the same values are asked for twice. Weights in training change between
    uses, so they pass through scratch and cost no memory.
    """
    memory = source.memory
    memory.buffer(current(), write=False)  # a move to another device empties the cache
    key = (layout, source.offset, source.shape, source.strides, shape)
    version, kept = cast(tuple[int, View | None], memory.cache.get(key, (-1, None)))
    if version == memory.version and kept is not None:
        return kept
    if version == memory.version:
        kept = View.zeros(*shape)
    target = kept or workspace("packed", *shape)
    pack(target)
    memory.cache[key] = (memory.version, kept)
    return target
