"""The way from stored records to a batch, which every layer that reads images takes."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import CHANCES, Transform
from minicaffe.data.sources.base import Arrays, Shard, Source
from minicaffe.errors import MinicaffeError


class SampleSource(Source):
    """Reads each record to a Sample, augments it, and transforms all into a batch."""

    is_heavy = True

    def __init__(self, transform: Transform, augment: Augment | None = None) -> None:
        self.transform, self.augment = transform, augment or None

    def read(self, item: Any) -> Sample:
        """Decode a record. An error names it."""
        raise NotImplementedError

    def name(self, item: Any) -> str:
        """Say where a record is stored, for the front of an error's message."""
        raise NotImplementedError

    def labels(self, samples: Sequence[Sample]) -> np.ndarray:
        """Return the second top."""
        return np.array([sample.label for sample in samples], np.float32)

    def measure(self, item: Any, batch_size: int) -> Sample:
        """Set `shapes` from the first record, and return its sample as it is stored."""
        sample = self.read(item)
        try:
            shape = self.augment.shape(sample.image) if self.augment else sample.image.shape
            self.shapes = (batch_size, *self.transform.shape(shape)), (batch_size,)
        except MinicaffeError as error:
            raise self._named(item, error) from None
        return sample

    def batch(self, items: Iterable[Any], shard: Shard, position: int) -> Arrays:
        streams = shard.streams(position) if self.augment else []
        taken: list[Any] = []
        samples = []
        for item in items:
            sample = self.read(item)
            if self.augment:
                try:
                    sample = self.augment(sample, streams[len(taken)])
                except MinicaffeError as error:
                    raise self._named(item, error) from None
            taken.append(item)
            samples.append(sample)
        chances = shard.chances(position, CHANCES) if self.transform.is_random else None
        values, placed = self.transform(samples, chances, lambda index: self.name(taken[index]))
        return values, self.labels(placed)

    def _named(self, item: Any, error: MinicaffeError) -> MinicaffeError:
        return type(error)(f"{self.name(item)}: {error}")
