"""LMDB and LevelDB folders of records: shared for reading, and written whole or not at all."""

from __future__ import annotations

import os
import shutil
import threading
import uuid
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import lmdb
import numpy as np
from google.protobuf.message import Message
from numpy.typing import ArrayLike

from minicaffe import optional
from minicaffe.errors import DataError, FileError, ShapeError, UsageError, shape_text
from minicaffe.formats.blobs import array_to_datum
from minicaffe.formats.files import StrPath, as_path, read_head

Record = tuple[bytes, bytes]  # a key and a serialised Datum or AnnotatedDatum

BACKENDS = ("lmdb", "leveldb")
_COMMIT_BYTES = 2**24


class Database:
    """An open database. Each backend supplies the library's handle, its errors and a cursor."""

    backend: str
    marker: str  # the file that tells this backend's folders from others
    handle: Any
    failure: type[Exception]

    def __init__(self, path: Path, writable: bool = False) -> None:
        self.path = path
        self.users = 0

    def cursor(self, start: bytes) -> AbstractContextManager[Iterator[Record]]:
        raise NotImplementedError

    def commit(self, records: list[Record]) -> None:
        raise NotImplementedError

    def records(self, start: bytes = b"") -> Generator[Record, None, None]:
        """Yield the records in the order of their keys, from `start` on."""
        try:
            with self.cursor(start) as cursor:
                yield from cursor
        except self.failure as error:
            raise FileError(f"{self.path}: the database is damaged: {error}") from error


class _Lmdb(Database):
    backend, marker, failure = "lmdb", "data.mdb", lmdb.Error

    def __init__(self, path: Path, writable: bool = False) -> None:
        super().__init__(path)
        try:
            # Without the lock file, a dataset on a read-only or a network disk opens too.
            self.handle = lmdb.open(str(path), readonly=not writable, lock=False, sync=False)
        except lmdb.Error as error:
            cure = " Close the script's own handle first." if "already open" in str(error) else ""
            raise FileError(f"{path}: cannot open the database: {error}{cure}") from error
        needed = (self.handle.info()["last_pgno"] + 1) * self.handle.stat()["psize"]
        if (size := (path / self.marker).stat().st_size) < needed:
            self.handle.close()  # reading a page that is missing would kill the process
            raise FileError(f"{path}: the database is cut off at {size:,} of {needed:,} bytes")

    @contextmanager
    def cursor(self, start: bytes) -> Iterator[Iterator[Record]]:
        try:
            with self.handle.begin() as transaction, transaction.cursor() as cursor:
                records = cursor.iternext() if cursor.set_range(start) else iter(())
                yield self._while_intact(records, transaction.id())
        except lmdb.MapResizedError:
            raise self._written_to() from None

    def _while_intact(self, records: Iterator[Record], version: int) -> Iterator[Record]:
        """A writer does not know of us, so its third commit may reuse the pages that we read."""
        while self.handle.info()["last_txnid"] <= version + 1:
            if (record := next(records, None)) is None:
                return
            yield record
        raise self._written_to()

    def _written_to(self) -> FileError:
        return FileError(
            f"{self.path}: another process has written to the database while a net had it open. "
            "Let that finish, drop the nets that read it, and make new ones."
        )

    def commit(self, records: list[Record]) -> None:
        while True:
            try:
                with self.handle.begin(write=True) as transaction:
                    transaction.cursor().putmulti(records)
                return self.handle.sync(True)
            except lmdb.MapFullError:
                self.handle.set_mapsize(2 * self.handle.info()["map_size"])


class _LevelDb(Database):
    backend, marker = "leveldb", "CURRENT"

    def __init__(self, path: Path, writable: bool = False) -> None:
        super().__init__(path)
        plyvel = optional.require("plyvel", "leveldb", "A LevelDB database")
        self.failure = plyvel.Error
        try:
            self.handle = plyvel.DB(os.fsencode(path), create_if_missing=writable)
        except plyvel.Error as error:
            locked = (
                " LevelDB needs a writable folder that no other process has open; LMDB does not."
            )
            raise FileError(
                f"{path}: cannot open the database: {os.fsdecode(error.args[0])}."
                + (locked if isinstance(error, plyvel.IOError) else "")
            ) from error

    def cursor(self, start: bytes) -> AbstractContextManager[Iterator[Record]]:
        return self.handle.iterator(start=start, verify_checksums=True, fill_cache=False)

    def commit(self, records: list[Record]) -> None:
        with self.handle.write_batch(sync=True) as batch:
            for key, value in records:
                batch.put(key, value)


_KINDS = {kind.backend: kind for kind in (_Lmdb, _LevelDb)}

# Both libraries refuse to open a database twice, and a train and a test net often name the same.
_open: dict[tuple[int, int], Database] = {}
_open_lock = threading.RLock()  # the garbage collector may close one while another is opening


@contextmanager
def open_database(path: StrPath) -> Iterator[Database]:
    """Open a database of either backend for reading, or join those who have it open."""
    folder = as_path(path, "database")
    kind = _kind_of(folder)
    status = (folder / kind.marker if kind is _Lmdb else folder).stat()
    identity = status.st_dev, status.st_ino
    with _open_lock:
        database = _open.get(identity) or kind(folder)
        database.users += 1
        _open[identity] = database
    try:
        yield database
    finally:
        with _open_lock:
            database.users -= 1
            if not database.users:
                del _open[identity]
                database.handle.close()


def _kind_of(folder: Path) -> type[Database]:
    if not os.path.isdir(folder):
        read_head(folder, "database")  # explains a name that does not exist
        raise FileError(f"{folder}: a database is a folder, but this is a file")
    for kind in _KINDS.values():
        if os.path.lexists(folder / kind.marker):
            read_head(folder / kind.marker, "database")
            return kind
    raise FileError(f"{folder}: this is no database: LMDB has a data.mdb, and LevelDB a CURRENT")


@contextmanager
def create_database(
    path: StrPath, backend: str = "lmdb"
) -> Iterator[Callable[[str, Message], None]]:
    """Yield `put(key, datum)`. The database appears only if the block ends without an error."""
    target = as_path(path, "database")
    if backend not in _KINDS:
        raise UsageError(f'the backend must be "lmdb" or "leveldb", not "{backend}"')
    if os.path.lexists(target):
        raise FileError(f"cannot write {path}: it exists. Delete it, or choose another name.")
    if not target.parent.is_dir():
        raise FileError(f"cannot write {path}: the folder {target.parent} does not exist")
    temporary = target.parent / f".{uuid.uuid4().hex[:12]}.part"
    pending: list[Record] = []
    pending_bytes = 0

    def commit() -> None:
        nonlocal pending_bytes
        try:
            database.commit(pending)
        except database.failure as error:
            raise FileError(f"cannot write {path}: {error}") from error
        pending.clear()
        pending_bytes = 0

    def put(key: str, datum: Message) -> None:
        nonlocal pending_bytes
        pending.append((os.fsencode(key), datum.SerializeToString()))
        pending_bytes += sum(map(len, pending[-1]))
        if pending_bytes > _COMMIT_BYTES:
            commit()

    try:
        temporary.mkdir()
        database = _KINDS[backend](temporary, writable=True)
        with closing(database.handle):
            yield put
            commit()
        temporary.rename(target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def write_database(
    path: StrPath, images: ArrayLike, labels: ArrayLike | None = None, backend: str = "lmdb"
) -> None:
    """Store N images, and their integer labels, for a Data layer.

    The images are N x C x H x W, N x H x W (one channel) or N x C (vectors). uint8 values are
    stored as bytes, and all others as floats.
    """
    values = np.asarray(images)
    if values.ndim not in (2, 3, 4) or not values.size or values.dtype.kind not in "biuf":
        raise ShapeError(
            "the images must be numbers, as N x C x H x W, N x H x W or N x C, but are "
            f"{shape_text(values.shape)} of {values.dtype}"
        )
    if values.ndim < 4:
        values = values[:, None] if values.ndim == 3 else values[:, :, None, None]
    numbers = [None] * len(values) if labels is None else _integer_labels(labels, len(values))
    digits = max(8, len(str(len(values))))  # keys sort as text
    with create_database(path, backend) as put:
        for index, (image, label) in enumerate(zip(values, numbers)):
            put(f"{index:0{digits}}", array_to_datum(image, label))


def _integer_labels(labels: ArrayLike, count: int) -> list[Any]:
    values = np.asarray(labels)
    if values.shape[:1] != (count,) or values.size != count or values.dtype.kind not in "biuf":
        raise ShapeError(
            f"there must be one number as the label of each of the {count} images, but the "
            f"labels are {shape_text(values.shape)} of {values.dtype}"
        )
    numbers = values.astype(np.float64).ravel()
    for index in np.flatnonzero(~((numbers == np.round(numbers)) & (np.abs(numbers) < 2**31)))[:1]:
        raise DataError(
            f"a database holds 32-bit integer labels, but label {index} is {numbers[index]:g}. "
            "HDF5Data takes any labels."
        )
    return numbers.astype(int).tolist()
