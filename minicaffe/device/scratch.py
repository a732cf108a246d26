"""The arena from which all ops borrow their scratch."""

import contextlib
import math
from collections.abc import Iterator

from minicaffe.device.choice import current
from minicaffe.device.memory import Memory
from minicaffe.device.view import View


@contextlib.contextmanager
def scratch(*shape: int) -> Iterator[View]:
    """Lend a dense view with undefined contents, for the launches of a `with` block.

    The arena is a stack, so a loan never overlaps one that is still open.
    """
    arena: list[Memory] = current().cache.setdefault(scratch, [])
    memory = arena.pop() if arena else Memory()
    try:
        memory.reserve(math.prod(shape))
        yield View(memory, shape)
    finally:
        arena.append(memory)
