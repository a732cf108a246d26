"""Batches from a database of Datum records."""

import itertools
import math
from collections.abc import Generator
from contextlib import ExitStack, closing

from minicaffe.data.augment.sample import Sample
from minicaffe.data.augment.steps import Augment
from minicaffe.data.augment.transform import Transform
from minicaffe.data.databases import Record, open_database
from minicaffe.data.datums import StoredDatum
from minicaffe.data.records import all_records, describe
from minicaffe.data.sources.base import Place, RawBatch, Shard
from minicaffe.data.sources.pipeline import SampleSource
from minicaffe.errors import DataError
from minicaffe.proto.caffe_pb2 import DataParameter

_HEAVY_VALUES = 2**15  # in an image; a smaller one costs more in Python than in OpenCV or NumPy


class RecordSource(SampleSource):
    """Images and labels in the order of their keys, round and round."""

    def __init__(
        self, options: DataParameter, transform: Transform, augment: Augment, labelled: bool
    ) -> None:
        super().__init__(transform, augment)
        self.labelled = labelled
        with ExitStack() as opened:
            self.database = opened.enter_context(open_database(options.source))
            with closing(all_records(self.database)) as records:
                first = self.measure(next(records), options.batch_size)
            self.is_heavy = max(first.image.size, math.prod(self.shapes[0][1:])) >= _HEAVY_VALUES
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def raw_batches(self, shard: Shard, place: Place) -> Generator[RawBatch, None, None]:
        with closing(self._after(place.get("last_key"))) as records:
            for position in itertools.count(place.get("position", 0), shard.joint_size):
                taken = list(itertools.islice(records, shard.joint_size))
                after = {"position": position + shard.joint_size, "last_key": taken[-1][0].hex()}
                yield RawBatch(shard.own(taken), position, after)

    def _after(self, last_key: str | None) -> Generator[Record, None, None]:
        if last_key is not None:
            last = bytes.fromhex(last_key)
            with closing(self.database.records(last)) as rest:
                yield from (record for record in rest if record[0] != last)
        while True:
            yield from all_records(self.database)

    def read(self, item: Record) -> Sample:
        try:
            return self.sample(item[1])
        except DataError as error:
            raise self._named(item, error) from None

    def sample(self, contents: bytes) -> Sample:
        datum = StoredDatum(contents)
        return Sample(datum.image(self.transform.color), datum.label() if self.labelled else 0)

    def name(self, item: Record) -> str:
        return describe(self.database, item[0])
