"""The `minicaffe` logger. It writes glog's line form to stderr, which people's scripts parse."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from minicaffe.errors import FileError, printable

_GLOG_LEVELS = {"1": logging.WARNING, "2": logging.ERROR, "3": logging.CRITICAL}


def _wanted_level() -> int:
    return _GLOG_LEVELS.get(os.environ.get("GLOG_minloglevel", ""), logging.INFO)  # noqa: SIM112


_LEVEL_AT_IMPORT = _wanted_level()


class GlogFormatter(logging.Formatter):
    """Formats `I1225 16:44:06.190914 15328 solver.py:218] message`, one line for each record."""

    def format(self, record: logging.LogRecord) -> str:
        letter = "F" if record.levelno >= logging.CRITICAL else record.levelname[0]
        time = datetime.fromtimestamp(record.created).strftime("%m%d %H:%M:%S.%f")
        # Names come from users' files: a line break in one must not start a log line of its own.
        message = "\t".join(map(printable, record.getMessage().split("\t")))
        thread = threading.get_native_id()
        return f"{letter}{time} {thread} {record.filename}:{record.lineno}] {message}"


class _StderrHandler(logging.Handler):
    """Looks sys.stderr up for each line, so that redirection and progress bars work."""

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno < _wanted_level() > _LEVEL_AT_IMPORT:
            return  # `minicaffe python` imports us before the script can set the variable
        # Ctrl-C also ends the `tee` that reads the log, and the snapshot must still be written.
        with suppress(OSError):
            print(f"{self.format(record)}\n", end="", file=sys.stderr, flush=True)


logger = logging.getLogger("minicaffe")
logger.setLevel(_LEVEL_AT_IMPORT)
logger.propagate = False
_handler = _StderrHandler()
_handler.setFormatter(GlogFormatter())
logger.addHandler(_handler)


def copy_log_to(folder: str) -> None:
    """Also write the log to a new file in `folder`. caffe.INFO there becomes a link to it."""
    name = f"caffe.log.INFO.{datetime.now():%Y%m%d-%H%M%S}.{os.getpid()}"
    try:
        handler = logging.FileHandler(Path(folder, name), encoding="utf-8")
    except OSError as error:
        raise FileError(f"cannot write the log to the folder {folder}: {error.strerror}") from error
    handler.setFormatter(GlogFormatter())
    logger.addHandler(handler)
    link = Path(folder, "caffe.INFO")
    if link.is_symlink() or not link.exists():
        with suppress(OSError):  # not every file system has links
            link.unlink(missing_ok=True)
            link.symlink_to(name)


@contextmanager
def warnings_sent_to(receive: Callable[[str], None]) -> Iterator[None]:
    """Hand each warning's text to `receive` meanwhile, and log nothing."""

    def divert(record: logging.LogRecord) -> bool:
        receive(record.getMessage())
        return False

    level = logger.level
    logger.setLevel(logging.WARNING)
    logger.addFilter(divert)
    try:
        yield
    finally:
        logger.removeFilter(divert)
        logger.setLevel(level)
