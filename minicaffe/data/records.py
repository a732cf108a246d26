"""Batches from a database of Datum records."""

from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from itertools import islice
from typing import TypeVar

import numpy as np

from minicaffe.data.databases import Database, Record, open_database
from minicaffe.data.datums import StoredDatum
from minicaffe.data.source import Batch, Deal, Place, Source
from minicaffe.data.transform import CHANCES, Transform
from minicaffe.errors import DataError, FileError, shape_text
from minicaffe.formats.files import StrPath

T = TypeVar("T")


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


class RecordSource(Source):
    """Images and labels in the order of their keys, round and round."""

    def __init__(self, path: StrPath, transform: Transform, labelled: bool) -> None:
        self.transform, self.labelled = transform, labelled
        with ExitStack() as opened:
            self.database = opened.enter_context(open_database(path))
            with closing(all_records(self.database)) as records:
                first, _ = self._batch([next(records)], np.zeros((1, CHANCES)))
            self.shapes = first.shape[1:], ()
            self._opened = opened.pop_all()

    def close(self) -> None:
        self._opened.close()

    def batches(self, deal: Deal, place: Place) -> Generator[Batch, None, None]:
        position = place.get("position", 0)
        chances = np.empty((0, CHANCES))
        with closing(self._after(place.get("last_key"))) as records:
            while True:
                taken = list(islice(records, deal.size))
                if self.transform.is_random:
                    chances = deal.chances(position, CHANCES)
                position += deal.size
                place = {"position": position, "last_key": taken[-1][0].hex()}
                yield self._batch(deal.mine(taken), chances), place

    def _after(self, last_key: str | None) -> Generator[Record, None, None]:
        if last_key is not None:
            last = bytes.fromhex(last_key)
            with closing(self.database.records(last)) as rest:
                yield from (record for record in rest if record[0] != last)
        while True:
            yield from all_records(self.database)

    def _batch(self, records: list[Record], chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        database = self.database
        pictures, labels = zip(*[unpack(database, record, self._sample) for record in records])
        values = self.transform(pictures, chances, lambda i: describe(database, records[i][0]))
        return values, np.array(labels, np.float32)

    def _sample(self, datum: StoredDatum) -> tuple[np.ndarray, float]:
        return datum.image(self.transform.color), datum.label() if self.labelled else 0
