"""What all sources of batches share: how records are dealt to ranks, and their random numbers."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

Shape = tuple[int, ...]
# Where a source stands between two batches, in a form that JSON holds. Empty is the start.
# Snapshots store it, so its keys and their meanings never change.
Place = dict[str, Any]
Batch = tuple[Sequence[np.ndarray], Place]  # the tops' values, and the place after them
T = TypeVar("T")


@dataclass(frozen=True)
class Deal:
    """Ranks take records in turn, and so together read what one rank with a larger batch reads.

    Every random choice is a function of the seed and the place, never of an earlier choice. That
    makes the place all there is to save, and the same on every rank.
    """

    batch_size: int
    seed: int
    rank: int = 0
    ranks: int = 1

    @property
    def size(self) -> int:
        """The number of records that all ranks together take for one batch."""
        return self.batch_size * self.ranks

    def mine(self, items: Sequence[T] | np.ndarray) -> Any:
        return items[self.rank :: self.ranks]

    def chances(self, position: int, each: int) -> np.ndarray:
        """Return `each` numbers in [0, 1) for each of this rank's records from `position` on."""
        return self.mine(self._random(0, position).random((self.size, each)))

    def chance(self) -> float:
        """Return one number in [0, 1), the same for all ranks and places."""
        return self._random(2).random()

    def order(self, count: int, *occasion: int) -> np.ndarray:
        """Return a shuffle of `count` items, another for each occasion."""
        return np.argsort(self._random(1, *occasion).random(count), kind="stable")

    def _random(self, *purpose: int) -> np.random.Generator:
        # Plain uniform numbers of a named generator stay the same from one NumPy to the next.
        seeds = np.random.SeedSequence(self.seed, spawn_key=purpose)
        return np.random.Generator(np.random.PCG64(seeds))


class Source:
    """An endless series of batches. Making one reads no more than it needs to know `shapes`."""

    shapes: Sequence[Shape]  # of one record, for each top

    def batches(self, deal: Deal, place: Place) -> Generator[Batch, None, None]:
        raise NotImplementedError

    def close(self) -> None:
        """Release the files that are open."""
