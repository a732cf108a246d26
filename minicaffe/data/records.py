"""Passes over a whole database of Datum records, with errors that name the record."""

from collections.abc import Callable, Generator
from contextlib import closing
from typing import TypeVar

import numpy as np

from minicaffe.data.databases import Database, Record, open_database
from minicaffe.data.datums import StoredDatum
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
