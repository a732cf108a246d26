"""Where the files of an earlier run go, when a new run needs their names."""

import glob
import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from minicaffe.errors import FileError
from minicaffe.glog import logger

_MARK = "_earlier_"


def free_place(stem: str, suffix: str = "") -> Path:
    """Return STEM_earlier_N, with the first N that is not taken."""
    places = (Path(f"{stem}{_MARK}{number}{suffix}") for number in itertools.count(1))
    return next(place for place in places if not os.path.lexists(place))


def taken_places(stem: Path) -> list[Path]:
    return sorted(stem.parent.glob(f"{glob.escape(stem.name)}{_MARK}*"))


@contextmanager
def moved(paths: Sequence[Path], folder: Path) -> Iterator[None]:
    """Move files into `folder`, under their own names. If the block fails they come back."""
    with ExitStack() as undo:
        try:
            if not folder.is_dir():
                folder.mkdir()
                undo.callback(folder.rmdir)
            for path in paths:
                undo.callback(path.rename(folder / path.name).replace, path)
        except OSError as error:
            raise FileError(f"cannot move {paths[0]} to {folder}: {error.strerror}") from error
        for path in paths:
            logger.info("Moved an earlier run's %s to %s", path, folder / path.name)
        yield
        undo.pop_all()


@contextmanager
def turn_in(folder: Path) -> Iterator[None]:
    """Make runs that go on at once take turns, or both could find one name free."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # not every file system has locks
                descriptor = os.open(folder, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
                stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a fork may hold a copy
        yield
