"""A dataset's labels, from wherever it keeps them."""

import math
import os
import re
from contextlib import suppress

import numpy as np

from minicaffe.data import arrays, hdf5, lists, records, tables
from minicaffe.errors import DataError, FileError
from minicaffe.formats.files import HDF5_START, NPY_START, ZIP_START, StrPath, read_head

_WHAT = "file of labels"
_HEADERS = ("label", "labels", "class", "target")
_SUFFIX = re.compile(r"\.[A-Za-z]\w*$")
_ENDS_IN_NUMBER = re.compile(r"(^|[\s,;])[-+]?[\d.]+$")


def read_labels(path: StrPath) -> np.ndarray:
    """Read a database, an HDF5, .npy or .npz file, a table, or a list of files or labels."""
    if os.path.isdir(path):
        if not (labels := records.read_labels(path)).any():  # which a record without one gives
            raise DataError(
                f"{path}: no record has a label but 0. From a database of label maps, or one that "
                "convert_annoset made, give the labels as a list, .npy or HDF5 file instead."
            )
        return labels
    head = read_head(path, _WHAT)
    if head.startswith(NPY_START):
        return arrays.read_npy(path, _WHAT)
    if head.startswith(ZIP_START):
        return arrays.read_npz(path, None, arrays.LABEL_NAMES, "labels")
    if head.startswith(HDF5_START):
        return _from_hdf5(path)
    lines = lists.read_lines(path, _WHAT)
    if (cells := tables.named_column(path, lines, _HEADERS)) is not None:
        return _from_lines(path, cells)
    if _lists_hdf5(lines[-1][1]):
        return _from_hdf5_list(path)
    if _number(lines[-1][1]) is not None:
        return _from_lines(path, lines[_number(lines[0][1]) is None :])  # after any header
    return _from_image_list(path)


def _lists_hdf5(line: str) -> bool:
    name = lists.names_on(line)[-1]
    if name.lower().endswith(lists.HDF5_SUFFIXES):
        return True
    with suppress(FileError):
        return read_head(name, "HDF5 file").startswith(HDF5_START)
    return False


def _from_image_list(path: StrPath) -> np.ndarray:
    """No image is opened, so the names must show that the line is one of an image list."""
    entries = lists.read_image_list(path, needs_labels=True)
    suffixes = [bool(_SUFFIX.search(entry.name)) for entry in entries]
    usual = 2 * sum(suffixes) >= len(entries)
    for entry, has_suffix in zip(entries, suffixes):
        if _ENDS_IN_NUMBER.search(entry.name) or (usual and not has_suffix):
            raise DataError(
                f'{path}:{entry.line}: "{entry.name}" is no file name. Each line must be one '
                "label, or a file name and one label."
            )
    return np.array([entry.label for entry in entries])


def _from_hdf5(path: StrPath) -> np.ndarray:
    with hdf5.open_datasets(path, ["label"]) as (dataset,):
        return dataset[()]


def _from_hdf5_list(path: StrPath) -> np.ndarray:
    parts: list[np.ndarray] = []
    for entry in hdf5.read_hdf5_list(path):
        with lists.at_line(path, entry):
            parts.append(_from_hdf5(entry.name))
            if parts[-1].shape[1:] != parts[0].shape[1:]:
                raise DataError(f"{entry.name}: its labels differ in shape from the first file's")
    return np.concatenate(parts)


def _from_lines(path: StrPath, lines: list[tuple[int, str]]) -> np.ndarray:
    labels = [_number(line) for _, line in lines]
    for (number, line), label in zip(lines, labels):
        if label is None or not math.isfinite(label):
            raise DataError(f'{path}:{number}: expected a label, but found "{line}"')
    if not labels:
        raise DataError(f"{path}: there are no labels under the header")
    return np.array(labels)


def _number(line: str) -> float | None:
    try:
        return float(lists.unquoted(line.rstrip(",;")))
    except ValueError:
        return None
