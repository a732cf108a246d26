"""What HDF5 and NumPy files have in common: foreign readers, and arrays that unpack."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from minicaffe.errors import FileError, MinicaffeError
from minicaffe.formats.files import StrPath

MAX_ARCHIVE_BYTES = 2**33  # of the weights in one file, once unpacked


@contextmanager
def damage_reported(problem: str) -> Iterator[None]:
    """Raise `problem` for any failure: h5py, zipfile and NumPy have no fixed set of exceptions."""
    try:
        yield
    except MinicaffeError:
        raise
    except Exception as error:
        raise FileError(f"{problem}: {error}") from error


def check_unpacked_size(path: StrPath, what: str, sizes: Iterable[int], copies: int = 1) -> None:
    """The file may hold so many `copies` of the largest weights."""
    if (size := sum(sizes)) > (limit := copies * MAX_ARCHIVE_BYTES):
        raise FileError(f"{path}: the {what} holds {size:,} bytes, and the limit is {limit:,}")
