"""Batches from a list of HDF5 files, and blobs appended to one."""

import itertools
import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe import optional
from minicaffe.data import lists
from minicaffe.data.source import Arrays, Deal, Place, Share, Source
from minicaffe.errors import DataError, FileError, ShapeError, did_you_mean, shape_text
from minicaffe.formats.blobs import as_float32
from minicaffe.formats.files import HDF5_START, StrPath, atomic_path, read_head


@contextmanager
def open_datasets(path: StrPath, names: Sequence[str]) -> Iterator[list[Any]]:
    """Yield a file's datasets of these names, which hold numbers, in equally many rows."""
    h5py = optional.require("h5py", "hdf5", "Reading HDF5 data")
    read_head(path, "HDF5 file")
    try:
        with h5py.File(path, "r") as file:
            datasets = [file.get(name) for name in names]
            for name, dataset in zip(names, datasets):
                if not isinstance(dataset, h5py.Dataset):
                    hint = did_you_mean(name, file) or f" It has: {', '.join(file) or 'nothing'}."
                    raise DataError(f'{path}: there is no dataset "{name}".{hint}')
                if not dataset.shape or dataset.dtype.kind not in "biuf":
                    raise DataError(
                        f'{path}: the dataset "{name}" must hold rows of numbers, but is '
                        f"{shape_text(dataset.shape or ())} of {dataset.dtype}"
                    )
                if len(dataset) != len(datasets[0]):
                    raise ShapeError(
                        f'{path}: the dataset "{name}" has {len(dataset)} rows, but "{names[0]}" '
                        f"has {len(datasets[0])}. The first axis must count the samples."
                    )
            yield datasets
    except OSError as error:
        raise FileError(f"{path}: cannot be read as HDF5: {error}") from error


def read_hdf5_list(path: StrPath) -> list[lists.Entry]:
    if read_head(path, "list of HDF5 files").startswith(HDF5_START):
        raise FileError(f"{path}: this is an HDF5 file; the source is a text file that lists them")
    return lists.read_file_list(path, "list of HDF5 files")


class Hdf5Source(Source):
    """Rows of the listed files, one file in memory at a time. `shuffle` mixes files and rows."""

    def __init__(self, path: str, names: Sequence[str], shuffle: bool, batch_size: int) -> None:
        self.path, self.names, self.shuffle = path, names, shuffle
        self.entries = read_hdf5_list(path)
        first = self.entries[0]
        with lists.at_line(path, first), open_datasets(first.name, names) as datasets:
            self.shapes = [(batch_size, *dataset.shape[1:]) for dataset in datasets]

    def shares(self, deal: Deal, place: Place) -> Generator[Share, None, None]:
        # A visit is one pass over one file; they are counted through all rounds of the list.
        visits = self._visits(place.get("visit", 0), deal)
        visit, arrays, order = next(visits)
        row = place.get("row", 0)
        while True:
            pieces, needed = [], deal.size
            while needed:
                if row >= len(order):
                    del arrays  # so that two files are never in memory together
                    (visit, arrays, order), row = next(visits), 0
                rows = order[row : row + needed]
                pieces.append([array[rows] for array in arrays])
                row, needed = row + len(rows), needed - len(rows)
            yield Share(pieces, 0, {"visit": visit, "row": row})

    def batch(self, items: Iterable[Arrays], deal: Deal, position: int) -> Arrays:
        """Each item has rows of one file, for every top and all ranks."""
        return [as_float32(deal.mine(np.concatenate(parts))) for parts in zip(*items)]

    def _visits(self, first: int, deal: Deal) -> Iterator[tuple[int, list[np.ndarray], np.ndarray]]:
        count, loaded = len(self.entries), None
        arrays: list[np.ndarray] = []
        empty = set()
        for visit in itertools.count(first):
            round_number, index = divmod(visit, count)
            entry = self.entries[
                deal.order(count, 0, round_number)[index] if self.shuffle else index
            ]
            if entry != loaded:
                del arrays
                arrays, loaded = self._load(entry), entry
            if rows := len(arrays[0]):
                yield visit, arrays, deal.order(rows, 1, visit) if self.shuffle else np.arange(rows)
                continue
            empty.add(entry)
            if len(empty) == len(set(self.entries)):
                raise DataError(f"{self.path}: none of the listed files has any rows")

    def _load(self, entry: lists.Entry) -> list[np.ndarray]:
        with lists.at_line(self.path, entry), open_datasets(entry.name, self.names) as datasets:
            for name, dataset, shape in zip(self.names, datasets, self.shapes):
                if dataset.shape[1:] != shape[1:]:
                    raise ShapeError(
                        f'{entry.name}: a row of "{name}" is {shape_text(dataset.shape[1:])}, but '
                        f"in the first file it is {shape_text(shape[1:])}"
                    )
            return [dataset[()] for dataset in datasets]


def write_rows(path: str, arrays: Mapping[str, np.ndarray], start: int) -> None:
    """Make `arrays` the rows of their datasets from `start` on. From 0, a new file is made."""
    h5py = optional.require("h5py", "hdf5", "Writing HDF5 data")
    if os.path.isfile(path) and Path(path).stat().st_size and not h5py.is_hdf5(path):  # noqa: PTH113
        raise FileError(f"cannot write {path}: it would replace a file that is not HDF5")
    if not start:
        with atomic_path(path) as temporary, h5py.File(temporary, "w") as file:
            for name, array in arrays.items():
                file.create_dataset(name, data=array, maxshape=(None, *array.shape[1:]))
        return
    try:
        with h5py.File(path, "r+") as file:
            for name, array in arrays.items():
                if file[name].shape[1:] != array.shape[1:]:
                    raise ShapeError(
                        f'{path}: a row of "{name}" is {shape_text(file[name].shape[1:])}, so one '
                        f"of {shape_text(array.shape[1:])} cannot be added"
                    )
            for name, array in arrays.items():
                file[name].resize(start + len(array), axis=0)
                file[name][start:] = array
    except (OSError, KeyError, TypeError) as error:
        raise FileError(f"cannot add rows to {path}: {error}") from error
