"""Batches from a list of HDF5 files."""

import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence

import numpy as np

from minicaffe.data import lists
from minicaffe.data.hdf5 import open_datasets, read_hdf5_list
from minicaffe.data.sources.base import Arrays, Place, RawBatch, Shard, Source
from minicaffe.errors import DataError, ShapeError, shape_text
from minicaffe.formats.blobs import as_float32


class Hdf5Source(Source):
    """Rows of the listed files, one file in memory at a time. `shuffle` mixes files and rows."""

    def __init__(self, path: str, names: Sequence[str], shuffle: bool, batch_size: int) -> None:
        self.path, self.names, self.shuffle = path, names, shuffle
        self.entries = read_hdf5_list(path)
        self._loaded: dict[lists.Entry, list[np.ndarray]] = {}  # the one file that is in memory
        first = self.entries[0]
        with lists.at_line(path, first), open_datasets(first.name, names) as datasets:
            self.shapes = [(batch_size, *dataset.shape[1:]) for dataset in datasets]

    def preload(self, shard: Shard) -> None:
        self._rows(self._entry(0, shard))

    def raw_batches(self, shard: Shard, place: Place) -> Generator[RawBatch, None, None]:
        # A visit is one pass over one file; they are counted through all rounds of the list.
        visits = self._visits(place.get("visit", 0), shard)
        visit, arrays, order = next(visits)
        row = place.get("row", 0)
        while True:
            pieces, needed = [], shard.joint_size
            while needed:
                if row >= len(order):
                    del arrays  # so that two files are never in memory together
                    (visit, arrays, order), row = next(visits), 0
                rows = order[row : row + needed]
                pieces.append([array[rows] for array in arrays])
                row, needed = row + len(rows), needed - len(rows)
            yield RawBatch(pieces, 0, {"visit": visit, "row": row})

    def batch(self, items: Iterable[Arrays], shard: Shard, position: int) -> Arrays:
        """Each item has rows of one file, for every top and all ranks."""
        return [as_float32(shard.own(np.concatenate(parts))) for parts in zip(*items)]

    def _visits(
        self, first: int, shard: Shard
    ) -> Iterator[tuple[int, list[np.ndarray], np.ndarray]]:
        empty = set()
        for visit in itertools.count(first):
            entry = self._entry(visit, shard)
            if rows := len(self._rows(entry)[0]):
                order = shard.order(rows, 1, visit) if self.shuffle else np.arange(rows)
                yield visit, self._rows(entry), order
                continue
            empty.add(entry)
            if len(empty) == len(set(self.entries)):
                raise DataError(f"{self.path}: none of the listed files has any rows")

    def _entry(self, visit: int, shard: Shard) -> lists.Entry:
        count = len(self.entries)
        round_number, index = divmod(visit, count)
        return self.entries[shard.order(count, 0, round_number)[index] if self.shuffle else index]

    def _rows(self, entry: lists.Entry) -> list[np.ndarray]:
        if (arrays := self._loaded.get(entry)) is None:
            self._loaded.clear()
            arrays = self._load(entry)
            self._loaded = {entry: arrays}
        return arrays

    def _load(self, entry: lists.Entry) -> list[np.ndarray]:
        with lists.at_line(self.path, entry), open_datasets(entry.name, self.names) as datasets:
            for name, dataset, shape in zip(self.names, datasets, self.shapes):
                if dataset.shape[1:] != shape[1:]:
                    raise ShapeError(
                        f'{entry.name}: a row of "{name}" is {shape_text(dataset.shape[1:])}, but '
                        f"in the first file it is {shape_text(shape[1:])}"
                    )
            return [dataset[()] for dataset in datasets]
