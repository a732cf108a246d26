"""What all sources of batches share: which records a rank takes, and their random numbers."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from minicaffe.data.images import Shape

Arrays = Sequence[np.ndarray]
# Where a source stands between two batches, in a form that JSON holds. Empty is the start.
# Snapshots store it, so its keys and their meanings never change.
Place = dict[str, Any]
T = TypeVar("T")

VERSION = 2  # of the random numbers that a seed gives; snapshots store it

# What a stream of random numbers is for.
_BY_BATCH, _ORDER, _ONCE, _BY_RECORD, _STREAM = range(5)


@dataclass(frozen=True)
class Shard:
    """Which records one rank takes, and their random numbers.

    Ranks take records in turn, and so together read what one rank with a larger batch reads.

    A record's position is the number of records that all ranks have read before it. Every random
    choice is a function of the seed and a position, never of an earlier choice. That makes the
    place all there is to save, and the same on every rank.
    """

    batch_size: int
    seed: int
    rank: int = 0
    ranks: int = 1
    version: int = VERSION

    @property
    def joint_size(self) -> int:
        """The number of records that all ranks together take for one batch."""
        return self.batch_size * self.ranks

    def own(self, items: Sequence[T] | np.ndarray) -> Any:
        return items[self.rank :: self.ranks]

    def chances(self, position: int, each: int) -> np.ndarray:
        """Return `each` numbers in [0, 1) for each of this rank's records from `position` on."""
        if self.version == 1:  # a run that began so goes on to the weights that it would have had
            bits = self._bits(_BY_BATCH, position)
        else:
            bits = self._bits(_BY_RECORD).advance(position * each)
        return self.own(np.random.Generator(bits).random((self.joint_size, each)))

    def streams(self, position: int) -> list[np.random.Generator]:
        """Return a stream for each of those records, for choices that take many numbers."""
        positions = self.own(range(position, position + self.joint_size))
        return [self._random(_STREAM, at) for at in positions]

    def chance(self) -> float:
        """Return one number in [0, 1), the same for all ranks and places."""
        return self._random(_ONCE).random()

    def order(self, count: int, *occasion: int) -> np.ndarray:
        """Return a shuffle of `count` items, another for each occasion."""
        return np.argsort(self._random(_ORDER, *occasion).random(count), kind="stable")

    def _random(self, *purpose: int) -> np.random.Generator:
        return np.random.Generator(self._bits(*purpose))

    def _bits(self, *purpose: int) -> np.random.PCG64:
        # Plain uniform numbers of a named generator stay the same from one NumPy to the next.
        return np.random.PCG64(np.random.SeedSequence(self.seed, spawn_key=purpose))


class RawBatch(NamedTuple):
    """One rank's records for one batch, as they are stored."""

    items: Sequence[Any]
    position: int  # of the first record, on the first rank
    place: Place  # after the last


class Source:
    """An endless series of batches. Making one reads no more than it needs to know `shapes`."""

    shapes: Sequence[Shape]  # of each top, before the first batch
    is_heavy = False  # whether `batch` spends its time outside Python, so that more threads help

    def preload(self, shard: Shard) -> None:
        """Read what Caffe reads as it builds a net. A script may then rewrite or delete that."""

    def raw_batches(self, shard: Shard, place: Place) -> Generator[RawBatch, None, None]:
        """Do the part of the work that must happen in order, and no more."""
        raise NotImplementedError

    def batch(self, items: Iterable[Any], shard: Shard, position: int) -> Arrays:
        """Turn a raw batch into the tops' values. Several threads call this at once."""
        raise NotImplementedError

    def close(self) -> None:
        """Release the files that are open."""
