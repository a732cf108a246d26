"""Batches from a database of Datum records."""

import itertools
import math
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from typing import TypeVar

import numpy as np

from minicaffe.data.augment import Augment
from minicaffe.data.databases import Database, Record, open_database
from minicaffe.data.datums import StoredDatum
from minicaffe.data.pipeline import SampleSource
from minicaffe.data.sample import Sample
from minicaffe.data.source import Deal, Place, Share
from minicaffe.data.transform import Transform
from minicaffe.errors import DataError, FileError, shape_text
from minicaffe.formats.files import StrPath
from minicaffe.proto.caffe_pb2 import DataParameter

T = TypeVar("T")

_HEAVY_VALUES = 2**15  # in an image; a smaller one costs more in Python than in OpenCV or NumPy


def describe(database: Database, key: bytes) -> str:
    return f'{database.path}: record "{key.decode(errors="backslashreplace")}"'


def unpack(database: Database, record: Record, take: Callable[[StoredDatum], T]) -> T:
    """Return what `take` gets from a record. An error names the record."""
    try:
        return take(StoredDatum(record[1]))
    except DataError as error:
        raise DataError(f"{describe(database, record[0])}: {error}") from None


def all_records(database: Database) -> Generator[Record, None, None]:
    """Yield each record once. A database must have some."""
    record = None
    with closing(database.records()) as records:
        for record in records:
            yield record
    if record is None:
        raise FileError(f"{database.path}: the database has no records")


def mean_image(path: StrPath) -> np.ndarray:
    """Return the C x H x W mean of a database's images, summed in float64."""
    total, count = np.zeros(()), 0
    with open_database(path) as database, closing(all_records(database)) as records:
        for count, record in enumerate(records, 1):
            image = unpack(database, record, lambda datum: datum.image(None))
            if count == 1:
                total = np.zeros(image.shape)
            elif image.shape != total.shape:
                raise DataError(
                    f"{describe(database, record[0])} is {shape_text(image.shape)}, but the first "
                    f"is {shape_text(total.shape)}; only images of one size have a mean"
                )
            total += image
    return total / count


def read_labels(path: StrPath) -> np.ndarray:
    with open_database(path) as database, closing(all_records(database)) as records:
        return np.array([unpack(database, record, StoredDatum.label) for record in records])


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

    def shares(self, deal: Deal, place: Place) -> Generator[Share, None, None]:
        with closing(self._after(place.get("last_key"))) as records:
            for position in itertools.count(place.get("position", 0), deal.size):
                taken = list(itertools.islice(records, deal.size))
                after = {"position": position + deal.size, "last_key": taken[-1][0].hex()}
                yield Share(deal.mine(taken), position, after)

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
