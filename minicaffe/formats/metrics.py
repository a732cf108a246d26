"""Metrics files: one JSON object a line, for each display and each test of a training run."""

import json
import math
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from minicaffe.errors import FileError
from minicaffe.formats import aside, files
from minicaffe.formats.files import StrPath
from minicaffe.glog import logger

Record = dict[str, Any]

_WHAT = "metrics file"
_FORM = 'A metrics file has one JSON object a line, as "minicaffe train --metrics" writes it.'


def prepare_metrics(path: StrPath) -> None:
    """Make sure that records can be added to `path`, and that it holds nothing else."""
    file = Path(path)
    try:
        ending = b""
        if file.is_file() and file.stat().st_size:
            with file.open("rb") as stream:
                if not stream.readline().removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"{"):
                    raise FileError(f"{path}: exists and is not a {_WHAT}; choose another name")
                stream.seek(-1, os.SEEK_END)
                ending = b"" if stream.read() == b"\n" else b"\n"  # a killed run's last line
        with file.open("ab") as output:
            output.write(ending)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from error


def keep_earlier_run(path: StrPath, snapshot: StrPath | None, iteration: int) -> None:
    """Save the records that a run would hide, as it starts afresh or from `snapshot`."""
    file = Path(os.path.realpath(path) if Path(path).is_symlink() else path)
    if not file.is_file() or not file.stat().st_size:
        return
    place = aside.free_place(str(file.with_suffix("")), file.suffix)
    try:
        records = read_metrics(file) if snapshot else []
    except FileError:  # nothing could be drawn from it, whatever this run added
        records = []
    try:
        # Records that began after the snapshot was written are not its history.
        begun = (records[0].get("time") or 0) if records else math.inf
        if not snapshot or begun > Path(snapshot).stat().st_mtime + 1:
            file.rename(place)
            logger.info("Moved an earlier run's %s to %s", path, place)
        elif records[-1]["iteration"] > iteration:
            with files.atomic_path(place) as temporary:
                shutil.copyfile(file, temporary)
            logger.info("Copied %s to %s, as it goes past iteration %d", path, place, iteration)
    except OSError as error:
        raise FileError(f"cannot move {path} to {place}: {error.strerror}") from error


def append_record(path: StrPath, record: Record) -> None:
    """Add a line. A failure is worth a warning, but not the training run."""
    try:
        with Path(path).open("a", encoding="utf-8") as stream:
            stream.write(json.dumps(_finite(record)) + "\n")
    except OSError as error:
        logger.warning("cannot write %s: %s", path, error.strerror)


def read_metrics(path: StrPath) -> list[Record]:
    """Return the records of the latest run. Where a run went back, its new records replace old."""
    records: list[Record] = []
    for number, line in enumerate(map(str.strip, files.read_text(path, _WHAT).split("\n")), 1):
        if line and (record := _parse(line, f"{path}:{number}")):
            while records and records[-1]["iteration"] > record["iteration"]:
                records.pop()
            records.append(record)
    if not records:
        raise FileError(f"{path}: the {_WHAT} holds no records")
    return list({(r["phase"], r.get("net"), r["iteration"]): r for r in records}.values())


def _parse(line: str, place: str) -> Record | None:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        is_open = line.count("{") > line.count("}") or '}{"phase"' in line  # or lacks its line end
        if is_open and line.startswith('{"phase": "'[: len(line)]):
            logger.warning("%s: passed over a record that is cut off", place)
            return None
        cause = (
            f"{error.msg} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else error
        )
        raise FileError(f"{place}: {line[:40]!r} is not JSON ({cause}). {_FORM}") from None
    if not isinstance(record, dict):
        raise FileError(f"{place}: is not a JSON object. {_FORM}")
    for key, (wanted, fits) in _FIELDS.items():
        if not fits(record.get(key)):
            found = json.dumps(record[key], ensure_ascii=False)[:40] if key in record else "missing"
            raise FileError(f'{place}: "{key}" must be {wanted}, but is {found}')
    # A table library writes 20 as 20.0, and null for a key that the record did not have.
    record["iteration"], record["outputs"] = int(record["iteration"]), record.get("outputs") or {}
    if record.get("net") is not None:
        record["net"] = int(record["net"])
    return record


def _is_figure(value: Any) -> bool:
    """JSON's integers have no limit, and no float stands for the largest."""
    is_integer = isinstance(value, int) and abs(value) <= sys.float_info.max
    return is_integer or isinstance(value, float | None)


def _is_whole(value: Any) -> bool:
    return value is not None and _is_figure(value) and float(value).is_integer()


def _are_outputs(value: Any) -> bool:
    return isinstance(value, dict) and all(
        _is_figure(v) or isinstance(v, list) for v in value.values()
    )


_FIELDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "phase": ('"train" or "test"', lambda value: value in ("train", "test")),
    "iteration": ("a whole number", _is_whole),
    "net": ("a whole number", lambda value: value is None or _is_whole(value)),
    "loss": ("a number or null", _is_figure),
    "time": ("a number", _is_figure),
    "outputs": ("names with numbers", lambda value: value is None or _are_outputs(value)),
}


def _finite(value: Any) -> Any:
    """JSON has no NaN and no infinity, so they become null."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
