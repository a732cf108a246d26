"""Reading and writing whole files, with errors that say what a wrong file really is."""

import io
import os
import re
import unicodedata
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from minicaffe.errors import FileError, UsageError, did_you_mean

StrPath = str | os.PathLike[str]

MAX_FILE_BYTES = 2**31 - 1  # protobuf reads no longer message
HEAD_BYTES = 4096  # enough of a file's start to tell its kind

HDF5_START = b"\x89HDF\r\n\x1a\n"
NPY_START = b"\x93NUMPY"
ZIP_START = b"PK"

# What people get in place of the file that they meant to have.
_IMPOSTORS = {
    rb"version https://git-lfs": 'a Git LFS pointer. Fetch the real file with "git lfs pull"',
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head)\b": (
        "an HTML page, as left by a failed download. Download the raw file"
    ),
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
    rb"\x1f\x8b\x08": "a gzip archive. Unpack it first",
}
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


class InMemory(str):
    """A name for messages, and contents that are read in place of a file's."""

    contents: bytes

    def __new__(cls, name: str, contents: bytes = b"") -> "InMemory":
        made = super().__new__(cls, name)
        made.contents = contents
        return made


def as_path(path: StrPath, what: str) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise UsageError(f"the {what} must be given as a path, got {type(path).__name__}")
    return Path(path)


def as_text(path: StrPath) -> StrPath:
    """Scripts from Python 2 encode their paths."""
    return os.fsdecode(path) if isinstance(path, bytes) else path


def is_text(head: bytes) -> bool:
    """Say whether a file that starts with `head` is text, in any 8-bit encoding."""
    return not _CONTROL_BYTE.search(head)


def read_head(path: StrPath, what: str) -> bytes:
    """Return a file's first bytes, having refused one that is missing, empty or an impostor."""
    with _opened(path, what) as (stream, _):
        return _checked_head(stream.read(HEAD_BYTES), path, what)


def read_bytes(path: StrPath, what: str, limit: int = MAX_FILE_BYTES, text: bool = False) -> bytes:
    """Return a file's contents. `what` names it in errors, as in "mean file"."""
    with _opened(path, what) as (stream, size):
        head = _checked_head(stream.peek(HEAD_BYTES)[:HEAD_BYTES], path, what)
        if text:
            _require_text(head, path, what)
        # A pipe has no size until it is read.
        contents = b"" if size > limit else stream.read(size or limit + 1)
    if max(size, len(contents)) > limit:
        raise FileError(f"{path}: the {what} is larger than the limit of {limit:,} bytes")
    return contents


def read_text(path: StrPath, what: str, limit: int = MAX_FILE_BYTES) -> str:
    """Return a text file without its BOM and with "\\n" for every line end.

    Bytes that are not UTF-8 become lone surrogates, as they do in file names.
    """
    contents = io.BytesIO(read_bytes(path, what, limit, text=True))
    return io.TextIOWrapper(contents, "utf-8-sig", "surrogateescape").read()


def why_absent(path: StrPath, what: str) -> str | None:
    """Return the message for a file or folder that is not there, or None if it is."""
    try:
        with _reading(path, what) as file:
            file.stat()
    except FileError as error:
        return str(error)
    return None


def write_text(path: StrPath, text: str) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="surrogateescape")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only if the block ends without an error."""
    given = as_path(path, "file to write")
    if "\0" in str(given):
        raise FileError(f"cannot write {str(given)!r}: the name holds a null character")
    target = Path(os.path.realpath(given))  # write through a link, not over it
    # The suffix is kept because libraries choose a format by it.
    temporary = target.parent / f".{uuid.uuid4().hex[:12]}.part{target.suffix}"
    try:
        if not target.parent.is_dir():
            raise FileError(f"cannot write {path}: the folder {given.parent} does not exist")
        if target.exists() and not target.is_file():
            raise FileError(f"cannot write {path}: it is a folder or a device, not a file")
        # A rename would not mind the mode, and `access` lets root write anything.
        if target.exists() and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
            raise FileError(f"cannot write {path}: it is write-protected")
        yield temporary
        with temporary.open("rb+") as stream:
            os.fsync(stream.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def _opened(path: StrPath, what: str) -> Iterator[tuple[io.BufferedReader, int]]:
    """Yield a file and its size."""
    if isinstance(path, InMemory):
        yield io.BufferedReader(io.BytesIO(path.contents)), len(path.contents)
    else:
        with _reading(path, what) as file, file.open("rb") as stream:
            yield stream, os.fstat(stream.fileno()).st_size


@contextmanager
def _reading(path: StrPath, what: str) -> Iterator[Path]:
    file = as_path(path, what)
    if "\0" in str(file):
        raise FileError(f"cannot read the {what} {str(file)!r}: the name holds a null character")
    try:
        yield file
    except FileNotFoundError:
        raise FileError(f"{path}: the {what} does not exist.{_why_missing(file)}") from None
    except OSError as error:
        raise FileError(f"{path}: cannot read the {what}: {error.strerror}") from error
    except UnicodeEncodeError as error:
        raise FileError(
            f"{path}: the locale's encoding, {error.encoding}, cannot spell the {what}'s name. "
            "Set PYTHONUTF8=1."
        ) from None
    except MemoryError:
        raise FileError(f"{path}: the {what} does not fit in memory") from None


def _why_missing(file: Path) -> str:
    if re.search(r"[\x00-\x1f]", str(file)):
        return (
            f" Its name, {str(file)!r}, holds a control character, as when a backslash in a "
            'Windows path is read as an escape. Write the path with "/".'
        )
    with suppress(OSError):
        if any(Path(unicodedata.normalize(form, str(file))).exists() for form in ("NFC", "NFD")):
            return " One does whose accents are stored in the other Unicode form (NFC or NFD)."
        if hint := did_you_mean(file.name, (other.name for other in file.parent.iterdir())):
            return hint
    return "" if file.is_absolute() else f" Relative paths start from {Path.cwd()}."


def _checked_head(head: bytes, path: StrPath, what: str) -> bytes:
    if not head:
        raise FileError(f"{path}: the {what} is empty")
    for pattern, kind in _IMPOSTORS.items():
        if re.match(pattern, head):
            raise FileError(f"{path}: the {what} is {kind}.")
    return head


def _require_text(head: bytes, path: StrPath, what: str) -> None:
    if not is_text(head):
        swapped = " If it holds weights, the model and weights arguments may be swapped."
        hint = swapped if "definition" in what else ""
        raise FileError(f"{path}: the {what} must be UTF-8 text, not binary or UTF-16.{hint}")
