"""Lets a plan's private values take turns in a few memories."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicaffe.plan.steps import Place, Step


class Slots(NamedTuple):
    numbers: dict[int, int]  # the slot that each private memory of the steps really is
    sizes: list[int]


def assign_slots(steps: Sequence[Step], owed: Mapping[int, Place], homes: int) -> Slots:
    """A memory holds its slot from its first use to its last, or for good if a blob is owed it."""
    uses = [[*step.reads(), *step.writes()] for step in steps] + [list(owed.values())]
    sizes: dict[int, int] = {}
    last_use: dict[int, int] = {}
    for index, places in enumerate(uses):
        for place in places:
            if place.memory >= homes:
                sizes[place.memory] = max(sizes.get(place.memory, 0), place.extent)
                last_use[place.memory] = index

    slots, free = Slots({}, []), list[int]()
    for index, places in enumerate(uses):
        memories = dict.fromkeys(place.memory for place in places if place.memory >= homes)
        for memory in memories:
            if memory not in slots.numbers:
                slots.numbers[memory] = _take(free, slots.sizes, sizes[memory])
        free += [slots.numbers[memory] for memory in memories if last_use[memory] == index]
    return slots


def _take(free: list[int], sizes: list[int], size: int) -> int:
    """The last freed is likeliest to be in the cache. If none has room, the largest grows."""
    if not free:
        sizes.append(size)
        return len(sizes) - 1
    slot = max(reversed(free), key=lambda slot: min(sizes[slot], size))
    free.remove(slot)
    sizes[slot] = max(sizes[slot], size)
    return slot
