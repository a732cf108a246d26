"""Tables of numbers, from a .npy file or from text as spreadsheets save it."""

import csv
import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

import numpy as np

from minicaffe.data import lists
from minicaffe.data.arrays import read_npy
from minicaffe.errors import DataError, FileError, ShapeError
from minicaffe.formats.files import NPY_START, ZIP_START, StrPath, read_head

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
_MOST_TITLES = 20  # lines above a header

Row = tuple[int, list[str]]  # a line's number and its cells


def read_square(path: StrPath, what: str) -> np.ndarray:
    """Return a K x K table. Text may have titles, a header row and a first column of names."""
    head = read_head(path, what)
    if head.startswith(NPY_START):
        return read_npy(path, what)
    if head.startswith(ZIP_START):
        raise FileError(f"{path}: the {what} is a workbook or an archive. Save it as CSV or .npy.")
    lines = lists.read_lines(path, what)
    separator = _separator(lines[-1][1])
    rows = _split(path, lines, separator)
    rows = _without_names(path, rows)
    for number, cells in rows:
        for cell in cells:
            if not _is_number(cell):
                raise DataError(f'{path}:{number}: expected a number, but found "{cell}"')
    for number, cells in rows:
        if len(cells) != len(rows):
            raise ShapeError(
                f"{path}:{number}: the {what} must be square, but it has {len(rows)} rows, and "
                f"this one has {len(cells)} numbers. Any header or first column must hold names; "
                "delete one that holds numbers."
            )
    _refuse_thousands(path, rows, "." if separator == ";" else ",")
    return np.array([[float(cell.replace(",", ".")) for cell in cells] for _, cells in rows])


def named_column(
    path: StrPath, lines: list[tuple[int, str]], names: Collection[str]
) -> list[tuple[int, str]] | None:
    """Return the cells under a header that is one of `names`, or None if there is no such."""
    for index, (number, line) in enumerate(lines[:_MOST_TITLES]):
        if len(line) > csv.field_size_limit():
            break
        separator = _separator(line).replace(" ", ",")  # spaces may be inside names
        ((_, header),) = _split(path, [(number, line)], separator)
        if any(map(_is_number, header)):
            break
        found = [column for column, name in enumerate(header) if name.casefold() in names]
        if len(found) != 1:
            continue
        if len(header) == 1:
            return lines[index + 1 :]
        rows = _split(path, lines[index + 1 :], separator)
        for number, cells in rows:
            if not found[0] < len(cells) <= len(header):
                raise DataError(
                    f"{path}:{number}: the row has {len(cells)} cells, and the header {len(header)}"
                )
        if rows and rows[-1][1][0].casefold() in ("total", "sum"):
            raise DataError(f"{path}:{rows[-1][0]}: this row is a total. Delete it.")
        return [(number, cells[found[0]]) for number, cells in rows]
    return None


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _separator(line: str) -> str:
    return next((mark for mark in "\t;,|" if mark in re.sub('"[^"]*"', "", line)), " ")


def _split(path: StrPath, lines: list[tuple[int, str]], separator: str) -> list[Row]:
    rows = []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise DataError(f"{path}:{number}: {error}") from None
        cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        rows.append((number, cells))
    return rows


def _without_names(path: StrPath, rows: list[Row]) -> list[Row]:
    header: list[str] = []
    while rows and not any(map(_is_number, rows[0][1])):
        (_, header), *rows = rows
    while rows and all(cells[:1] == [""] for _, cells in rows):
        rows = [(number, cells[1:]) for number, cells in rows]
    if not rows or not all(cells for _, cells in rows):
        raise DataError(f"{path}: found no table of numbers")
    names = [cells[0] for _, cells in rows]
    if not _is_number(names[0]) and len(rows) > 1 and rows[0][1][1:] == names[1:]:
        return [(number, cells[1:]) for number, cells in rows[1:]]  # the classes go by numbers
    kept = []
    for index, column in enumerate(zip_longest(*(cells for _, cells in rows), fillvalue="")):
        # Names stand in the first column. Under a header they, and notes, may stand anywhere.
        if any(map(_is_number, column)) or (index and not header):
            kept.append(index)
        elif _in_another_order(header, column):
            raise DataError(
                f"{path}: the rows and the columns list the classes in different orders"
            )
    return [(number, [cells[i] for i in kept if i < len(cells)]) for number, cells in rows]


def _in_another_order(header: Sequence[str], names: Sequence[str]) -> bool:
    down = [name.casefold() for name in names]
    across = [name for name in map(str.casefold, header) if name in down][-len(down) :]
    return across != down and sorted(across) == sorted(down)


def _refuse_thousands(path: StrPath, rows: list[Row], mark: str) -> None:
    """1,500 is a thousand times more in some countries than in others."""
    marked = [(number, cell) for number, cells in rows for cell in cells if mark in cell]
    if marked and all(re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) for _, cell in marked):
        number, cell = marked[0]
        raise DataError(
            f'{path}:{number}: "{cell}" may have a decimal mark or a thousands separator. Save '
            "the numbers with no separator, or with another count of decimals."
        )
