"""Values that are worked out from others, and kept while those stand."""

import contextlib
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, TypeVar, cast

from minicaffe.device import tape
from minicaffe.device.choice import current
from minicaffe.device.memory import Memory
from minicaffe.device.scratch import scratch
from minicaffe.device.view import Shape, View

T = TypeVar("T")


class Derived(Generic[T]):
    """The result of `compute()`, which lies in `room`. It is redone once a source is written."""

    def __init__(self) -> None:
        self._stamp: list[tuple[Memory, int]] = []

    def get(self, sources: Sequence[Memory], room: Memory, compute: Callable[[], T]) -> T:
        stamp = [(memory, memory.version) for memory in sources]
        # The room counts too: it may be filled from other sources, and then these come back.
        if [*stamp, (room, room.version)] == self._stamp:
            tape.note_hit([*sources, room])
        else:
            tape.note_miss([pair[0] for pair in stamp if pair not in self._stamp] or sources)
            self._value = compute()
            self._stamp = [*stamp, (room, room.version)]
        return self._value


@contextlib.contextmanager
def packed(
    source: View, layout: Hashable, shape: Shape, pack: Callable[[View], None]
) -> Iterator[View]:
    """Lend `source` as `pack(target)` rearranges it.

    The copy is kept once the same values are asked for twice. Weights in training change between
    uses, so they pass through scratch and cost no memory.
    """
    memory = source.memory
    memory.buffer(current(), write=False)  # a move to another device empties the cache
    key = (layout, source.offset, source.shape, source.strides, shape)
    version, kept = cast(tuple[int, View | None], memory.cache.get(key, (-1, None)))
    if version == memory.version and kept is not None:
        tape.note_hit([memory])
        yield kept
        return
    tape.note_miss([memory])
    if version == memory.version:
        kept = View.zeros(*shape)
    with contextlib.nullcontext(kept) if kept else scratch(*shape) as target:
        pack(target)
        memory.cache[key] = (memory.version, kept)
        yield target
