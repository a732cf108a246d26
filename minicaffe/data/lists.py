"""Text files that list other files, as editors and spreadsheets save them."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from minicaffe.errors import DataError, FileError, MinicaffeError
from minicaffe.formats.files import StrPath, read_text
from minicaffe.formats.outline import quoted

_COMMENT = re.compile(r"#($|\s)|sep=.$")  # the second is a spreadsheet's note of its separator
_LABELLED = re.compile(r"""(.*[^\s,;])[\s,;]+["']?([-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)["']?""")
_THOUSANDS = re.compile(
    r"""("\d{1,3}(?:,\d{3})+")$|\.[A-Za-z]\w{1,3}"?[,;\t](\d{1,3}(?:[ \xa0\u202f]\d{3})+)$"""
)
_WORD = re.compile(r""""[^"]+"|'[^']+'(?![^\s,;])|[^\s,;]+""")
_NAME_END = re.compile(r"""\.[A-Za-z]\w{1,3}$|["']$""")
_LONGEST_LINE = 8192
HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf")


class Entry(NamedTuple):
    line: int
    name: str
    label: int = 0


def read_lines(path: StrPath, what: str, comments: bool = True) -> list[tuple[int, str]]:
    if lines := list(lines_of(read_text(path, what), comments)):
        return lines
    raise FileError(f"{path}: the {what} has only blank lines and comments")


def lines_of(text: str, comments: bool = True) -> Iterator[tuple[int, str]]:
    """Yield the lines that say something, stripped and with their numbers."""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip("\ufeff\x1a").strip()  # joined files have a BOM in the middle
        if line.strip(',;\t "') and not (comments and _COMMENT.match(line)):
            yield number, line


def read_file_list(path: StrPath, what: str) -> list[Entry]:
    """Read a list of HDF5 files, with one name or several on a line."""
    return [
        Entry(number, name) for number, line in read_lines(path, what) for name in names_on(line)
    ]


def names_on(line: str) -> list[str]:
    """Names may hold spaces, so one ends only where it names a file or has HDF5's suffix."""
    if os.path.isfile(file_name(line)):
        return [file_name(line)]
    names: list[str] = []
    start = None
    for word in _WORD.finditer(line):
        start = word.start() if start is None else start
        if word.end() - start > _LONGEST_LINE:
            break
        name = file_name(line[start : word.end()])
        if os.path.isfile(name) or name.lower().endswith(HDF5_SUFFIXES):
            names.append(name)
            start = None
    return names if start is None else [*names, file_name(line[start:])]


def read_image_list(path: StrPath, needs_labels: bool = False) -> list[Entry]:
    """Read lines of `name label`. If no line has a label, every label is 0."""
    entries, unlabelled = [], []
    for number, line in read_lines(path, "image list"):
        if len(line) > _LONGEST_LINE:
            raise DataError(f"{path}:{number}: the line is too long to be a file name and a label")
        line = line.rstrip(",;\t ")
        if match := _THOUSANDS.search(line):
            written = match[1] or match[2]
            raise DataError(f"{path}:{number}: write the label {written} as one plain integer")
        if match := _LABELLED.fullmatch(line):
            label = float(match[2])
            if not (label.is_integer() and abs(label) < 2**31):
                raise DataError(
                    f"{path}:{number}: the label must be a 32-bit integer, but is {match[2]}. "
                    "HDF5Data takes any labels."
                )
            entries.append(Entry(number, file_name(match[1]), int(label)))
        else:
            unlabelled.append(Entry(number, file_name(line)))
    if unlabelled and (entries or needs_labels):
        number, line, _ = unlabelled[0]
        cure = " If it is a header, delete it." if entries and number < entries[0].line else ""
        raise DataError(
            f'{path}:{number}: expected a file name and then an integer label, but found "{line}".'
            + cure
        )
    return entries or unlabelled


def read_pair_list(path: StrPath) -> list[tuple[Entry, str]]:
    """Read lines of `image annotation`. An image's name with spaces ends at its suffix."""
    pairs = []
    for number, line in read_lines(path, "list of images and annotations"):
        words = list(_WORD.finditer(line)) if len(line) <= _LONGEST_LINE else []
        ends = [at for at, word in enumerate(words[:-1]) if _NAME_END.search(word[0])]
        if len(words) != 2 and len(ends) != 1:
            raise DataError(
                f"{path}:{number}: expected an image and then its annotation file, but found "
                f"{quoted(line)}. Names with spaces may need quotes."
            )
        last = ends[0] if ends else 0
        image = line[words[0].start() : words[last].end()]
        annotation = line[words[last + 1].start() : words[-1].end()]
        pairs.append((Entry(number, file_name(image)), file_name(annotation)))
    return pairs


def unquoted(name: str) -> str:
    return name[1:-1] if len(name) > 2 and name[0] == name[-1] and name[0] in "\"'" else name


def file_name(text: str) -> str:
    """Return the name of the file whose bytes the list has, whatever the locale's encoding."""
    name = unquoted(text)
    return os.fsdecode(name.encode(errors="surrogateescape")) if os.name == "posix" else name


def root_prefix(root: str, first_name: str) -> str:
    """Return what goes in front of a list's names. Caffe adds no slash, and people forget it."""
    forgotten = os.path.isdir(root) and not os.path.lexists(root + first_name)
    return root.removesuffix(os.sep) + os.sep if forgotten else root


@contextmanager
def at_line(path: StrPath, entry: Entry) -> Iterator[None]:
    """Put a list's name and line in front of any error about the file that the line names."""
    try:
        yield
    except MinicaffeError as error:
        hint = _about_name(entry.name) if isinstance(error, FileError) else ""
        raise type(error)(f"{path}:{entry.line}: {error}{hint}") from None


def _about_name(name: str) -> str:
    if "\\" in name and os.sep == "/":
        return ' Write the path with "/".'
    if re.search(r"\.\w{2,4}[\s,;]+[^.]+$", name):
        return " A file name takes one integer label in an image list, and none in other lists."
    return ""
