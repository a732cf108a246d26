"""Whole datasets as arrays, from MNIST's idx files and from NumPy's."""

import gzip
import io
import math
import zipfile
import zlib
from collections.abc import Sequence

import numpy as np

from minicaffe.errors import FileError, did_you_mean, shape_text
from minicaffe.formats.archives import damage_reported
from minicaffe.formats.files import ZIP_START, StrPath, read_bytes, read_head

# What an .npz file's arrays are usually called.
IMAGE_NAMES = ("data", "images", "x", "X", "arr_0")
LABEL_NAMES = ("label", "labels", "y", "Y", "target", "arr_1")


_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def read_idx(path: StrPath, what: str) -> np.ndarray:
    """Read an idx file, or one that is packed with gzip if its name ends in .gz."""
    contents = _unpacked(path, what) if str(path).endswith(".gz") else read_bytes(path, what)
    if len(contents) < 4 or contents[:2] != b"\0\0" or contents[2] not in _IDX_TYPES:
        raise FileError(f"{path}: the {what} is not in MNIST's idx format")
    start, dtype = 4 + 4 * contents[3], np.dtype(_IDX_TYPES[contents[2]])
    shape = [int.from_bytes(contents[at : at + 4], "big") for at in range(4, start, 4)]
    size = start + math.prod(shape) * dtype.itemsize
    if len(contents) != size or not 1 <= len(shape) <= 4 or not all(shape):
        raise FileError(
            f"{path}: the {what} is cut off or damaged: it has {len(contents):,} bytes for "
            f"{shape_text(shape[:5])} values"
        )
    return np.frombuffer(contents, dtype, offset=start).reshape(shape)


def _unpacked(path: StrPath, what: str) -> bytes:
    try:
        with gzip.open(path) as stream:
            return stream.read()
    except (EOFError, zlib.error) as error:
        raise FileError(f"{path}: the {what} is cut off or damaged: {error}") from error
    except OSError:
        return read_bytes(path, what)  # browsers unpack a download and keep its name


def read_npy(path: StrPath, what: str) -> np.ndarray:
    contents = read_bytes(path, what)
    with damage_reported(f"{path}: the {what} is cut off, or is no array of numbers"):
        return np.lib.format.read_array(io.BytesIO(contents))


def npz_names(path: StrPath) -> list[str]:
    if not read_head(path, ".npz file").startswith(ZIP_START):
        raise FileError(f"{path}: this is not an .npz file, as numpy.savez writes")
    problem = f"{path}: the .npz file is cut off or damaged"
    with damage_reported(problem), zipfile.ZipFile(path) as archive:
        return [name[:-4] for name in archive.namelist() if name.endswith(".npy")]


def read_npz(path: StrPath, name: str | None, usual: Sequence[str], what: str) -> np.ndarray:
    """Return the array called `name` or, if that is None, the first that has a `usual` name."""
    names = npz_names(path)
    chosen = name or next(filter(names.__contains__, usual), usual[0])
    if chosen not in names:
        hint = did_you_mean(chosen, names) if name else ""
        listing = hint or f" It has: {', '.join(names) or 'nothing'}."
        raise FileError(f'{path}: there is no array "{chosen}" for the {what}.{listing}')
    with damage_reported(f'{path}: cannot read the array "{chosen}"'), np.load(path) as archive:
        return np.asarray(archive[chosen])
