"""Reads HDF5 files' datasets, and appends blobs to them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from minicaffe import optional
from minicaffe.data import lists
from minicaffe.errors import DataError, FileError, ShapeError, did_you_mean, shape_text
from minicaffe.formats.archives import damage_reported
from minicaffe.formats.files import HDF5_START, StrPath, atomic_path, read_head


@contextmanager
def open_datasets(path: StrPath, names: Sequence[str]) -> Iterator[list[Any]]:
    """Yield a file's datasets of these names, which hold numbers, in equally many rows."""
    h5py = optional.require("h5py", "hdf5", "Reading HDF5 data")
    read_head(path, "HDF5 file")
    with damage_reported(f"{path}: cannot be read as HDF5"), h5py.File(path, "r") as file:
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


def read_hdf5_list(path: StrPath) -> list[lists.Entry]:
    if read_head(path, "list of HDF5 files").startswith(HDF5_START):
        raise FileError(f"{path}: this is an HDF5 file; the source is a text file that lists them")
    return lists.read_file_list(path, "list of HDF5 files")


def write_rows(path: str, arrays: Mapping[str, np.ndarray], start: int) -> None:
    """Make `arrays` the rows of their datasets from `start` on. From 0, a new file is made."""
    h5py = optional.require("h5py", "hdf5", "Writing HDF5 data")
    if os.path.isfile(path) and Path(path).stat().st_size and not h5py.is_hdf5(path):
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
